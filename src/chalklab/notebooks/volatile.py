"""Taking out of a run what no other run would repeat.

Warnings and progress bars go. Timings, the date, addresses and scratch paths become `BLANK`, which
agrees with any one value, so that their neighbours are still compared.
"""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from itertools import count
from pathlib import Path

from chalklab.notebooks.dataflow import cells_reached
from chalklab.notebooks.reading import Output, is_json
from chalklab.notebooks.runs import NotebookRun
from chalklab.notebooks.scratch import spelt_in_code

BLANK = "…"
WIDGET = "application/vnd.jupyter.widget-view+json"

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? +)?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: [AP]M)?(?: ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d)\b)?"
_DAY = (
    rf"\d{{4}}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}|{_WEEKDAY}(?:\d\d? {_MONTH},? \d{{4}}"
    rf"|{_MONTH} +\d\d?,? (?:{_TIME} (?:[A-Z]{{3,4}} )?)?\d{{4}})"
)
DATE = rf"(?<![\w.:])(?:(?:{_DAY})(?:(?:T|,? +| at ){_TIME})?|\d\d?:\d\d:\d\d(?:\.\d+)?)(?![\w:])"

UNSIGNED = r"(?<![\w.])\d+(?:\.\d*)?(?:e[-+]?\d+)?"
_UNIT = r"(?:[nµμum]?s|(?:milli|micro|nano)?sec(?:ond)?s?|min(?:ute)?s?|h|hours?|sekund\w?)\b"
_DURATION = rf"{UNSIGNED} ?{_UNIT}(?: \d+s\b)?"
CLOCK_IN_CODE = re.compile(
    r"\b(?:time|time_ns|perf_counter\w*|process_time\w*|monotonic\w*|clock|(?:default_)?timer"
    r"|ctime|asctime|localtime|gmtime|getpid|mkdtemp|uuid\d)\(\)|\b(?:now|utcnow|today|timeit)\("
    r"|\btime\.strftime\(|(?<![\w.])id\(|\bcross_validate\(|\.cv_results_|%timeit -o|\"now\"|'now'"
)

_ANSI = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
# Python prints a warning's place, its message on one or more lines, and then the line of code.
_WARNING = re.compile(
    r"^(?P<place>\S.*:\d+: \w*(?:Warning|Exception|Error)\b.*\n?)"
    r"(?:(?:(?!\S.*:\d+: \w*Warning\b).*\n){0,40}?  \S.*\n?(?!  ))?",
    re.MULTILINE,
)
_NOISE_LINE = re.compile(
    r"^(?:\W{0,3}(?:WARNING\b|WARN\b|\w*Warning\b(?! +\w)).*"
    r"|\[\w+\] \[Warning\].*|\[Parallel\(n_jobs.*"
    # Progress bars, and the logs of C++ libraries.
    r"|.*(?:\d%\|(?:\W\W.*\||[^|\n]*\| *\d\S*/)"
    r"|\dit \[\d\d:\d\d|\w\.cc:\d+\] |\d% \(\d+ of \d+\) \|).*)\n?",
    re.MULTILINE,
)
_TIMEIT = re.compile(
    r"^(?:The slowest run took .*\n?|Compiler time: .*\n?)"
    r"|^(?:.* per loop(?: \(mean.*)?|CPU times: .*|Wall time: .*)$",
    re.MULTILINE,
)
_CELL_FILE = re.compile(r" \((?:<ipython-input-[\w-]+>|\d+\.py), line \d+\)$")
# In each, the first group stays and the rest is blanked.
_ALWAYS = [
    re.compile(r"( at )0x[0-9a-fA-F]{4,}|()\b0x[0-9a-fA-F]{9,16}\b"),
    # When something ran. "Start date: …" and a column called Date are data.
    re.compile(
        r"((?:(?<![a-z] )\b(?:Date|Time):|\bfit was run ?=?)(?:[\s}&]|<[^<>]*>){1,40}"
        r"|(?i:\b(?:run|ran|generated|updated|created|started|finished|saved|today|now)\b"
        rf"[a-z :=]{{0,15}}|\btime\b[a-z :=]{{0,15}}(?=\d\d?:))){DATE}"
    ),
    re.compile(
        r"(?i)(\b(?:elapsed|took|eta|runtime|(?:total|wall|cpu|run|running|fit|training|execution)"
        r"[ _]time|time taken|(?:done|finished|completed|trained|converged|fit(?:ted)?|calls\)?)"
        r" in)\b[^\d\n]{0,12})"
        rf"(?![\d.]+ ?h|\d+ min){_DURATION}"  # a trip or a film, rather than a program
    ),
    re.compile(rf"(){_DURATION}(?: -)? {_DURATION}/(?:step|epoch|sample)|(){UNSIGNED} ?it/s"),
    re.compile(r"('\w*(?:fit|score)_time': )array\([^()]*\)"),
    re.compile(
        r"()(?:/tmp|/var/folders/\S+?/T|\b[A-Z]:[\\/][^:\n]{0,80}?\bTemp)"
        r"[\\/]+(?:tmp\w{8}|ipykernel_\d+)"
    ),
]
_WITH_A_CLOCK = [
    re.compile(rf"()(?:{DATE}|{_DURATION}|datetime\.\w+\(\d[^()]*\))"),
    re.compile(r"()\b(?:\d\d:\d\d|20\d{6}[-_T]?\d{4,6})\b"),
    re.compile(rf"(?i)(\b(?:elapsed|took|time|duration|seconds|czas)(?: \w+)?[:= ]+){UNSIGNED}"),
]
_RANDOM_ID = re.compile(
    r"\bT_[0-9a-f]{5}(?![0-9a-f])|(?<=[\"#])(?:[mph]|image|C\w{1,4}_)[0-9a-f]{10}\b"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|(?<=[g-z_])[0-9a-f]{32}\b"  # ends a name, as in an animation's script. A hash stands alone
)


def clock_cells(sources: Sequence[str]) -> set[int]:
    """Return the cells that read a clock or an address, or use a value made from one."""
    return cells_reached(sources, CLOCK_IN_CODE)


def steady_run(run: NotebookRun, sources: Sequence[str], scratch: Sequence[Path]) -> NotebookRun:
    """Return a run that has just ended, without its volatile parts. `scratch` is deepest first."""
    clocked, serial = clock_cells(sources), count(1)
    paths = re.compile("|".join(spelt_in_code(each).pattern for each in scratch))
    ids: dict[str, str] = {}

    def renumbered(match: re.Match[str]) -> str:
        return ids.get(match[0]) or ids.setdefault(match[0], f"id-{next(serial)}-")

    def from_this_run(text: str, kind: str) -> str:
        if kind in ("text/html", "image/svg+xml", "application/javascript"):
            text = _RANDOM_ID.sub(renumbered, text)
        return re.sub(DATE, _blank_if_now, paths.sub(BLANK, text))

    for index, record in enumerate(run):
        outputs = steady(record["outputs"], clocked=index in clocked)
        record["outputs"] = [with_texts(each, from_this_run) for each in outputs]
    return run


def steady(outputs: list[Output], *, clocked: bool) -> list[Output]:
    """Return outputs without the parts that look volatile. `clocked` code may print more."""
    kept: list[Output] = []
    for output in _joined_streams(outputs):
        if output["output_type"] == "stream":
            if not (text := _without_noise(output["text"], output["name"])).strip():
                continue
            output = output | {"text": text}
        elif output["output_type"] == "error":
            lines = [_without_folders(_ANSI.sub("", each)) for each in output["traceback"]]
            output = output | {"traceback": lines, "evalue": _CELL_FILE.sub("", output["evalue"])}
        elif WIDGET in output["data"]:
            output = output | {"data": {WIDGET: {}, "text/plain": "<widget>"}}
        kept.append(with_texts(output, partial(_blanked, clocked=clocked)))
    return _joined_streams(kept)


def with_texts(output: Output, change: Callable[[str, str], str]) -> Output:
    """Return an output with each of its texts changed. `change` is also given the MIME type."""
    if output["output_type"] == "stream":
        return output | {"text": change(output["text"], "text/plain")}
    if output["output_type"] == "error":
        lines = [change(each, "text/plain") for each in output["traceback"]]
        return output | {"evalue": change(output["evalue"], "text/plain"), "traceback": lines}
    data = dict(output["data"])
    for kind, value in sorted(data.items()):
        if kind.startswith("text/") or (kind.endswith(("+xml", "script")) and not is_json(kind)):
            data[kind] = change(value, kind)
    return output | {"data": data}


def _joined_streams(outputs: list[Output]) -> list[Output]:
    """Join the streams between two displays, since their pieces and order depend on timing."""
    joined: list[Output] = []
    texts: dict[str, list[str]] = {}
    for output in [*outputs, None]:
        if output and output["output_type"] == "stream":
            texts.setdefault(output["name"], []).append(output["text"])
            continue
        for name in sorted(texts, reverse=True):
            joined.append({"output_type": "stream", "name": name, "text": "".join(texts.pop(name))})
        joined += [output] if output else []
    return joined


def _without_noise(text: str, stream: str) -> str:
    text = _ANSI.sub("", text).replace("\r\n", "\n").replace("\b", "")
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    if stream == "stderr":
        text = _WARNING.sub("", text)
    if "per loop" in text or "time: " in text:
        text = _TIMEIT.sub(_timing_line, text)
    return _NOISE_LINE.sub("", text)


def _timing_line(match: re.Match[str]) -> str:
    """How many loops ran, and which times are given, depend on the machine and on IPython."""
    if match[0].startswith(("The slowest", "Compiler")):
        return ""
    return (
        f"{BLANK} per loop" if "per loop" in match[0] else f"{match[0].partition(':')[0]}: {BLANK}"
    )


def _blanked(text: str, kind: str, *, clocked: bool) -> str:
    if not kind.startswith("text/"):
        return text
    for pattern in _ALWAYS + _WITH_A_CLOCK * clocked:
        text = pattern.sub(lambda match: match[match.lastindex or 1] + BLANK, text)
    return text


def _blank_if_now(match: re.Match[str]) -> str:
    """A date in the data is a result. Only one within a day of the run comes from the clock."""
    numbers = {int(each) for each in re.findall(r"\d+", re.sub(_TIME, " ", match[0]))}
    for day in (date.today() + timedelta(days) for days in (-1, 0, 1)):
        named = re.search(_MONTH, match[0])
        month = datetime.strptime(named[0][:3], "%b").month if named else None
        if numbers | ({month} if month else set()) == {day.year, day.month, day.day}:
            return BLANK
    return match[0]


def _without_folders(line: str) -> str:
    """IPython writes ~ for the home folder, which on Windows holds the scratch copy too."""
    return re.sub(r"(?<=File )(?:.*[\\/](?:site-packages|python3\.\d+|Lib)|~.*)[\\/]", "", line)
