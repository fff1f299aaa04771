import math

import anyio
import pytest
import trio

import zeronav_async as zn

from .scenes import CHASM, Yard, heard


@pytest.fixture(params=["asyncio", "trio"])
def anyio_backend(request):
    return request.param


def bridged(kind="grid", **options):
    yard = Yard(kind, CHASM, budget_steps=None)
    yard.nav.add_link((6.5, 0, 10.5), (13.5, 0, 10.5))
    return yard.nav, yard.agent((2.5, 10.5), **options)


@pytest.mark.anyio
async def test_a_journey_is_awaited_while_running(kind):
    nav, agent = bridged(kind)
    async with nav.running(hz=1e5, fixed_dt=0.1):
        assert await agent.move_to((18.5, 10.5)) == "arrived"
        assert await agent.move_to((10, 2)) == "failed"


@pytest.mark.anyio
async def test_a_journey_is_awaited_with_nobody_ticking():
    _, agent = bridged(speed=1e4, acceleration=math.inf)
    assert await agent.move_to((18.5, 10.5)) == "arrived"


@pytest.mark.anyio
async def test_links_can_be_listened_for():
    nav, agent = bridged()
    async with nav.running(hz=1e5, fixed_dt=0.1), agent.link_reached.listen() as events:
        job = agent.move_to((18.5, 10.5))
        assert (await anext(events)).end == (13.5, 0, 10.5)
        agent.finish_link_traversal()
        with anyio.fail_after(5):
            assert await job == "arrived"


@pytest.mark.trio
async def test_it_walks_on_at_its_speed_after_a_long_wait_at_a_link(autojump_clock):
    nav, agent = bridged(acceleration=math.inf)
    async with nav.running():
        job = agent.move_to((18.5, 10.5))
        await agent.link_reached.wait()
        await trio.sleep(3)
        agent.finish_link_traversal()
        await trio.sleep(0.5)
        assert agent.position.x == pytest.approx(16, abs=0.2)
        assert await job == "arrived"


@pytest.mark.trio
@pytest.mark.parametrize("mover", ["agent", "follower"])
async def test_running_ticks_while_something_moves_and_parks_after(autojump_clock, mover):
    nav, agent = bridged(speed=2, acceleration=math.inf)
    async with nav.running():
        await trio.sleep(100)
        if mover == "agent":
            agent.move_to((6.7, 10.5))
        else:
            agent = nav.create_follower([(2.5, 10.5), (6.5, 10.5)], 2)
        await trio.sleep(1)
        assert agent.position.x == pytest.approx(4.5, abs=0.2)
        await trio.sleep(2)
        assert agent.position.x == pytest.approx(6.5)
        frames = heard(nav.diagnostics.frame_ended)
        await trio.sleep(100)
        assert not frames


@pytest.mark.trio
async def test_agents_stand_while_the_host_has_stalled(autojump_clock, caplog):
    nav, agent = bridged()
    follower = nav.create_follower([(0, 0), (9, 0)], 1)

    async def host():
        nav.tick(0)

    async with trio.open_nursery() as tasks:
        tasks.start_soon(host)
    job = agent.move_to((18.5, 10.5))
    with trio.move_on_after(10):
        await job
    assert (agent.state, agent.position.x, follower.distance) == ("moving", 2.5, 0)
    assert "stalled" in caplog.text
    assert nav.run_until(job, dt=0.1) == "arrived"


@pytest.mark.trio
async def test_closing_wakes_whoever_awaits_a_journey(autojump_clock):
    nav, agent = bridged()
    nav.sleep(1).finished.connect(lambda _: nav.close())
    with pytest.raises(zn.JobCancelledError):
        await agent.move_to((18.5, 10.5))
