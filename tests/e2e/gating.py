"""What the gate's tests share."""

import json

from conftest import HEADER, ROOT

CONTAINERS = ROOT / "tests/fixtures/containers"
FIXTURES = ROOT / "tests/fixtures/gate"
MMA = (
    "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%f0,%f0,%f0,%f0}, {%r0,%r0}, {%r0}, {%f0,%f0,%f0,%f0};"
)


def kernel(name="k", held=4, extra="", loc=None, kind=".entry"):
    """A function whose live_peak is `held` + 2, for the pointer. `loc` gives the loads a .loc."""
    loads = "".join(f"ld.global.u32 %r{i}, [%rd+{4 * i}];\n" for i in range(held))
    stores = "".join(f"st.global.u32 [%rd+{8 * i}], %r{i};\n" for i in range(held))
    start, load, store = (".loc 1 1 0\n", loc + "\n", ".loc 1 90 3\n") if loc else ("", "", "")
    return (
        f".visible {kind} {name}(.param .u64 p)\n{{\n.reg .b32 %r<999>;\n.reg .f32 %f<9>;\n.reg .b64 %rd;\n"
        f"{start}ld.param.u64 %rd, [p];\n{load}{loads}{store}{stores}{extra}\nret;\n}}\n"
    )


def log(**registers):
    """What ptxas -v says."""
    return "".join(
        f"ptxas info    : Compiling entry function '{name}' for 'sm_90'\n"
        f"ptxas info    : Function properties for {name}\n"
        "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
        f"ptxas info    : Used {count} registers, used 0 barriers\n"
        for name, count in registers.items()
    )


class Gate:
    """Runs in a folder of its own, with the baseline in the file "baseline"."""

    def __init__(self, ptxstat, folder):
        self.ptxstat, self.folder, self.path = ptxstat, folder, folder / "baseline"

    def inputs(self, ptx, counts=None, config=None):
        files = {"k.ptx": ptx if ".target" in ptx else HEADER + ptx, "log": counts, "config": config}
        for name, text in files.items():
            if text is not None:
                (self.folder / name).write_bytes(text.encode(errors="surrogateescape"))
        return [
            "k.ptx",
            *(["--ptxas-log", "log"] if counts else []),
            *(["--config", "config"] if config else []),
        ]

    def run(self, *args, **options):
        return self.ptxstat(*args, cwd=self.folder, **options)

    def record(self, ptx, *args, **more):
        self.run("baseline", *self.inputs(ptx, **more), "-o", "baseline", *args)
        return self.path.read_text()

    def check(self, ptx, *args, status=0, **more):
        return self.run("check", *self.inputs(ptx, **more), "--baseline", "baseline", *args, status=status)

    def json(self, ptx, *args, **more):
        return json.loads(self.check(ptx, "--format", "json", *args, **more).stdout)


def failures(report):
    return [(c["name"], c["metric"], c["old"], c["new"]) for c in report["changes"] if c["regression"]]


def kinds(report):
    return [reason["kind"] for reason in report["regressions"][0]["reasons"]]


def places(report):
    return [reason["place"] for reason in report["regressions"][0]["reasons"] if reason["kind"] == "line"]


def names(functions):
    return [function["name"] for function in functions]
