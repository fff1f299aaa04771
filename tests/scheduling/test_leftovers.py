import threading

import zeronav_async as zn


def parts(freed, count):
    for part in range(count):
        freed.append(part)
        yield


def test_a_tick_frees_no_more_than_its_budget():
    nav, freed = zn.Runtime(budget_steps=2), []
    nav._scheduler.leftovers.add(parts(freed, 5))
    assert not nav.idle
    nav.tick(0)
    assert freed == [0, 1]
    nav.run_until_idle()
    assert freed == [0, 1, 2, 3, 4]
    assert nav.statistics().jobs["freeing"].succeeded == 1


def test_what_another_thread_lets_go_is_freed_by_the_next_tick(nav):
    freed = []
    thread = threading.Thread(target=nav._scheduler.leftovers.add, args=[parts(freed, 3)])
    thread.start()
    thread.join()
    assert not freed
    nav.tick()
    assert freed == [0, 1, 2]


def test_a_closed_runtime_holds_none(nav):
    nav._scheduler.leftovers.add(parts([], 3))
    nav.close()
    nav._scheduler.leftovers.add(parts([], 3))
    assert nav.idle
