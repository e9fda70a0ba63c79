import importlib
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments.harness import main
from experiments.harness.command import SHIPPED, parse_command
from experiments.mnist_cca import Config


def parse(*arguments):
    return parse_command(Config, arguments)


@pytest.fixture
def parse_file(tmp_path):
    def read(content, *after):
        path = tmp_path / "my.cfg"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return parse(f"--flagfile={path}", *after)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff--alpha=1.5\r\n--tower=dense\r\n--save_embeddings\r\n",
        "--alpha=1.5\r--tower=dense\r--save_embeddings",
        "# Ann's run\n--alpha=1.5  # it's low\n\n  --tower=dense // \"why\n--save_embeddings=true",
        "--alpha 1.5\n--tower\t'dense'\n--save_embeddings true",
        '--alpha = 1.5 --tower="Dense" \\\n-save-embeddings',
    ],
)
def test_flagfiles_as_people_save_them(parse_file, content):
    (setting,) = parse_file(content).settings
    assert setting.config == Config(alpha=1.5, tower="dense", save_embeddings=True)


@pytest.mark.parametrize(
    "text", ["run#1", r"C:\data\new", "a=b", "//server/share", '"My Drive/x #2"']
)
def test_a_path_keeps_its_spelling(parse_file, text):
    for form in (f"--workdir={text}", f"--workdir {text}"):
        assert parse_file(form).options.workdir == Path(text.strip('"'))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("alpha=2", "is not a flag"),
        ("--alpah=2", "Did you mean --alpha"),
        ("--alpha", "needs a value"),
        ("--alpha=2,5", "must be a number"),
        ("--alpha=nan", "must be a number"),
        ("--gamma=1.5", "at most 1"),
        ("--batch_size=2.5", "a whole number"),
        ("--tower=deep", "conv or dense"),
        ("--seeds=0,-1", "at least 0"),
        ("--workdir=My Drive", "quotes around"),
        ("--workdir=", "must be a path"),
        ("--workdir='open", "not closed"),
        ("--workdir=\u201cout\u201d", "curly quotes"),
        ("--epochs=4", "already set"),
        ("--sweep=epochs=1,2", "already set"),
        ("--sweep=seeds=1,2", "NAME is one of"),
        ("--sweep=alpha=1,1.0", "repeats a value"),
        ("--sweep=alpha=1,x", "must be a number"),
        ("--flagfile=my.cfg", "includes itself"),
        ("--flagfile=absent.cfg", "no flagfile"),
    ],
)
def test_a_bad_line_is_refused_with_its_number(parse_file, line, message):
    with pytest.raises(ValueError, match=rf"my.cfg, line 2: .*{message}"):
        parse_file(f"--epochs=3\n{line}\n")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_refused(parse_file, encoding):
    with pytest.raises(ValueError, match="line 1: this is not UTF-8"):
        parse_file("--workdir=caf\xe9".encode(encoding))


@given(st.lists(st.sampled_from([*"-= #'\"\\,:\t1x", "--", "alpha", "sweep", "no"]), max_size=8))
def test_no_line_is_dropped_in_silence(tmp_path_factory, pieces):
    line, path = "".join(pieces), tmp_path_factory.getbasetemp() / "fuzz.cfg"
    path.write_text(line)
    try:
        command = parse(f"--flagfile={path}")
    except ValueError:
        return
    assert command != parse()


def test_later_flags_override_and_earlier_ones_are_not_lost(parse_file):
    assert parse_file(
        "--alpha=1\n--save_embeddings", "--alpha", "2.5", "--nosave_embeddings"
    ).settings[0].config == Config(alpha=2.5)
    assert [s.config.alpha for s in parse_file("--sweep=alpha=1,2", "--alpha=2.5").settings] == [
        2.5
    ]
    with pytest.raises(ValueError, match="Put it after --flagfile"):
        parse("--epochs=1", "--flagfile=mnist_paper.cfg")
    with pytest.raises(ValueError, match="swept, and also given"):
        parse("--alpha=1", "--sweep=alpha=1,2")


def test_a_flagfile_does_not_lose_its_lines_to_one_that_it_includes(parse_file):
    with pytest.raises(ValueError, match=r"my.cfg, line 1: --alpha would be overridden"):
        parse_file("--alpha=1\n--flagfile=mnist_paper.cfg")


def test_a_nested_flagfile_is_found_beside_its_parent(parse_file, tmp_path):
    (tmp_path / "base.cfg").write_text("--alpha=1\n--epochs=2")
    assert parse_file("--flagfile=base.cfg\n--alpha=1.5").settings[0].config == Config(
        alpha=1.5, epochs=2
    )


def test_sweeps_make_a_grid():
    settings = parse("--sweep=xi=2,all", "--sweep=filters=4:4,8").settings
    expected = [(2, (4, 4)), (2, (8,)), ("all", (4, 4)), ("all", (8,))]
    assert [(s.config.xi, s.config.filters) for s in settings] == expected
    assert settings[0].name == "xi=2 filters=4,4"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sweep=alpha=1,-1"], "alpha must be above 0"),
        (["--epochs=0"], "epochs must be at least 1"),
        (["--negatives=fresh"], "xi must be at least 1"),
        (["--seeds=0", "--seeds=1"], "already set"),
        (["--workdir=gs://bucket/runs"], "on this machine"),
        (["--seeds=1,1"], "repeats a seed"),
        (
            [
                f"--sweep={name}={','.join(map(str, range(2, 32)))}"
                for name in ("xi", "epochs", "alpha")
            ],
            "27,000 runs",
        ),
    ],
)
def test_impossible_commands_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        parse(*arguments)


def test_no_flags_is_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert parse("--flagfile=quick.cfg") == parse()


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.cfg")), ids=lambda path: path.name)
def test_every_shipped_flagfile_suits_the_experiment_that_it_names(path, capsys):
    named = re.search(r"experiments\.(\w+)", path.read_text())
    module = importlib.import_module(f"experiments.{named[1] if named else path.stem}")
    command = parse_command(module.EXPERIMENT.config, [f"--flagfile={path.name}"])
    assert all(isinstance(setting.config, module.EXPERIMENT.config) for setting in command.settings)
    main(module.EXPERIMENT, ["--help"])
    assert "--sweep" in capsys.readouterr().out
