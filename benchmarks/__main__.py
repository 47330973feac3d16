"""Reruns the figures of docs/performance.md: all of them, or those named."""

import argparse
from compileall import compile_dir
from pathlib import Path

from benchmarks import chart, cluster, commands, scale, speed

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(speed.manuals, speed.real, speed.fetcher, speed.steps),
        *(scale.small, scale.cores, scale.broad, scale.frontier, scale.soak),
        *(cluster.nodes, cluster.latency, commands.commands),
    )
}

parser = argparse.ArgumentParser(
    prog="python -m benchmarks",
    description=__doc__,
    epilog="\n".join(f"{name:10}{benchmark.__doc__}" for name, benchmark in BENCHMARKS.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("names", nargs="*", metavar="NAME")
parser.add_argument("--runs", type=int, default=3, help="turns for each contestant (default: %(default)s)")
parser.add_argument("--pages", type=Path, metavar="FOLDER", help="*.jsonl.xz files of saved pages, in a field `html`")
parser.add_argument("--urls", type=int, default=10_000_000, help="default: %(default)s")
parser.add_argument("--soak-pages", type=int, default=1_000_000, help="default: %(default)s")
parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the comparisons with peers")
options = parser.parse_args()
if unknown := set(options.names) - BENCHMARKS.keys():
    parser.error(f"no benchmark is named {', '.join(unknown)}")
# pip compiled the peers. An editable install is never compiled where PYTHONDONTWRITEBYTECODE is set.
for package in ("crawler", "crawlstream", "frontier", "stream"):
    compile_dir(Path(__file__).parent.parent / package, quiet=1)
comparisons = [result for name in options.names or BENCHMARKS if (result := BENCHMARKS[name](options))]
if options.chart and comparisons:
    chart.draw(comparisons, options.chart)
