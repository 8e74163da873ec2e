import subprocess
import sys


def test_a_sweep_reports_the_worst_error_and_its_plot(project):
    project.backend("backend.op('exp')(lambda x: np.exp(x.astype('float32')).astype(x.dtype))")
    assert "ULP at" in project.opconform("sweep --backend mine.py --op EXP --dtype float16", 0)
    row = project.rows()["exp/float16"]
    assert row["elements"] >= 2**16
    assert 0 < row["worst"] <= 1
    assert row["curve"]


def test_a_sweep_finds_one_wrong_input_and_a_known_failure_excuses_it(project):
    project.relu("np.where(x == 1234, x + 1, right(x))", dtypes=["float16"])
    line = "sweep --backend mine.py --op relu --dtype float16 -n 2"
    assert "[1234.0]" in project.opconform(line, 1)
    project.opconform(f"replay conformance-report/{project.rows()['relu/float16']['failures'][0]['case']}", 1)
    project.call("accept conformance-report --known known.toml", 0)
    project.opconform(f"{line} --known known.toml", 0)


def test_what_cannot_be_swept_is_refused(project):
    assert "cannot be swept" in project.call("sweep --backend numpy --op exp --dtype float64", 2)
    assert "cannot be swept" in project.call("sweep --backend numpy --op sum --dtype int8", 2)
    assert "cannot run" in project.call("sweep --backend numpy --op exp --dtype bfloat16", 3)


def test_a_sweep_that_judges_nothing_is_not_green(project):
    project.backend("@backend.op('relu')\ndef relu(x):\n    raise NotImplementedError")
    assert "Nothing was judged" in project.opconform("sweep --backend mine.py --op relu --dtype int8", 3)


def test_a_sweep_with_a_gap_is_not_green(project):
    project.backend(
        "@backend.op('relu')\ndef relu(x):\n    if (x == 12).any():\n        raise NotImplementedError\n"
        "    return right(x)"
    )
    assert "has gaps" in project.opconform("sweep --backend mine.py --op relu --dtype float16", 3)
    assert not project.results()["run"]["complete"]


def test_a_nan_with_a_payload_keeps_it_in_the_message_and_the_script(project):
    project.backend("backend.op('isnan')(lambda x: np.isnan(x) & (x.view('u2') != 0x7C05))")
    assert "nan(0x7c05)" in project.opconform("sweep --backend mine.py --op isnan --dtype float16", 1)
    script = project.path / "conformance-report" / project.rows()["isnan/float16"]["failures"][0]["script"]
    assert b"AssertionError" in subprocess.run([sys.executable, script], capture_output=True).stderr


def test_nan_in_place_of_a_number_is_the_worst_error(project):
    project.backend(
        "backend.op('sin')(lambda x: np.where(x == 3, np.nan, np.sin(x.astype('f4')).astype('f2')))"
    )
    assert "inf ULP at 3.0." in project.opconform("sweep --backend mine.py --op sin --dtype float16", 1)


def test_the_bits_of_a_nan_are_not_the_worst_error(project):
    project.backend(
        "backend.op('leaky_relu')(lambda x: np.where(x >= 0, x, x.astype('f8') * 0.01).astype(x.dtype))"
    )
    assert "nan ULP" not in project.opconform("sweep --backend mine.py --op leaky_relu --dtype float16", 0)
