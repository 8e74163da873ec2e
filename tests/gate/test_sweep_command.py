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
    assert "too many inputs" in project.call("sweep --backend numpy --op exp --dtype float64", 2)
    assert "too many inputs" in project.call("sweep --backend numpy --op sum --dtype int8", 2)
    assert "cannot run" in project.call("sweep --backend numpy --op exp --dtype bfloat16", 3)


def test_a_sweep_that_judges_nothing_is_not_green(project):
    project.backend("@backend.op('relu')\ndef relu(x):\n    raise NotImplementedError")
    assert "Nothing was judged" in project.opconform("sweep --backend mine.py --op relu --dtype int8", 3)
