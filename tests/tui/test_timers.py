"""Timers on a machine so busy that their time has passed before they start."""

import asyncio

import pytest
from textual.notifications import Notification
from textual.widgets._toast import Toast

from cltop.tui.orderly import OrderlyApp

pytestmark = pytest.mark.timeout(60)  # the fault was an endless loop


@pytest.mark.parametrize("delay", [1e-9, 0, -0.01])
async def test_a_timer_that_is_overdue_fires(delay):
    async with OrderlyApp().run_test() as pilot:
        fired = asyncio.Event()
        pilot.app.set_timer(delay, fired.set)
        assert await asyncio.wait_for(fired.wait(), 30)


async def test_a_toast_that_expires_as_it_is_mounted_goes_away():
    async with OrderlyApp().run_test() as pilot:
        toast = Toast(Notification("Opened a file", raised_at=0))
        await pilot.app.mount(toast)
        async with asyncio.timeout(30):
            while toast.is_attached:
                await asyncio.sleep(0.01)
        assert not pilot.app.query(Toast)
