import pytest

from cltop.present.properties import summary
from cltop.present.search import matching_rows
from support.snapshots import gpu

DEVICE = gpu(MAX_WORK_GROUP_SIZE=256, MAX_NUM_SUB_GROUPS=4, WARP_SIZE_NV=32)


@pytest.mark.parametrize(
    "text, names",
    [
        ("subgroup", {"MAX_NUM_SUB_GROUPS", "WARP_SIZE_NV"}),
        ("Workgroup size", {"MAX_WORK_GROUP_SIZE"}),
        ("work_group", {"MAX_WORK_GROUP_SIZE"}),
        ("VRAM", {"GLOBAL_MEM_SIZE"}),
        ("--", set()),
    ],
)
def test_the_filter_knows_what_people_type(text, names):
    assert {row.name.removeprefix("CL_DEVICE_") for row in matching_rows(DEVICE, text)} == names


def test_rdnas_compute_units_are_those_of_its_data_sheet():
    facts = {row.label: row.value for row in summary(gpu("gfx1100", MAX_COMPUTE_UNITS=48))}
    assert facts["Compute units"] == "96 (the driver counts 48 work-group processors of two)"
