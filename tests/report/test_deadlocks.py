"""A deadlock's figure has the step to fix, though that step is not stuck itself."""

from generators import collective, plans
from generators.collective import block, schedule, step

from ..support import report_data, says, write


def remedies(ipuart, text):
    assert ipuart("report", write("build/c", text), "-o", "r.html").status == 1
    (artifact,) = report_data("r.html")["artifacts"]
    assert "collective.deadlock" in artifact["tally"]["error"]
    return {
        (lane["title"], each["position"]): each["remedy"]
        for lane in artifact["figures"][0]["lanes"]
        for each in lane["steps"]
        if each["remedy"]
    }


def test_the_step_that_lacks_its_flag(ipuart):
    source = collective.allpairs_allreduce(3)
    for each in source["gpus"][1]["blocks"][2]["steps"]:
        each["hasdep"] = 0
    found = remedies(ipuart, collective.to_xml(source))
    assert list(found) == [("gpu 1, tb 2", 1)]
    assert 'lacks hasdep="1"' in found["gpu 1, tb 2", 1]


def test_the_send_that_stands_far_behind_a_receive(ipuart):
    steps = [step("r"), *[step("cpy")] * 9, step("s")]
    blocks = [[block(steps, send=1 - gpu, recv=1 - gpu)] for gpu in range(2)]
    text = collective.to_xml(schedule("custom", 1, (1, 1, 0), blocks))
    found = remedies(ipuart, text)
    assert found.keys() == {("gpu 0, tb 0", 10), ("gpu 1, tb 0", 10)}
    for gpu in range(2):
        assert says(found[f"gpu {gpu}, tb 0", 10], f"never sends ... gpu {1 - gpu} tb 0 step 0")


def test_the_signal_that_stands_far_behind_a_wait(ipuart):
    def operations(peer):
        copies = [plans.move("copy", [plans.here("i", 0)], [plans.here("o", 0)])] * 9
        return [plans.on_channels("wait", peer), *copies, plans.on_channels("signal", peer)]

    source = plans.plan("test", (1, 1, 0), [[operations(1)], [operations(0)]])
    assert set(remedies(ipuart, plans.to_json(source))) == {
        ("gpu 0, tb 0", 10),
        ("gpu 1, tb 0", 10),
    }
