from cltop.present.headlines import headline_blocks
from cltop.present.layout import as_text
from support.snapshots import gpu, platform, result


def test_the_mark_of_a_doubtful_figure_is_explained():
    def shown(cached):
        device = gpu(results=[result(500, "global-bandwidth", "float4", "GB/s", cached=cached)])
        return "\n".join(as_text(headline_blocks(platform(device), device)))

    assert "! may be far off" in shown(cached=True) and "!" not in shown(cached=False)
