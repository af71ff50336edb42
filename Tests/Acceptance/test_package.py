"""`make install` and `make package`, given the binary under test."""

import json
import re
import stat
import subprocess
from pathlib import Path

import pytest
from harness import binary
from rigs import command, environment

ROOT = Path(__file__).resolve().parents[2]


def output(*arguments):
    return subprocess.check_output(list(map(str, arguments)), text=True)


def make(target, **variables):
    """Runs the target without building, and without the settings of a make that runs the tests."""
    inherited = {"MAKEFLAGS", "MFLAGS", "PREFIX", "DESTDIR"}
    subprocess.run(
        ["make", f"--old-file={binary()}", f"WEIR={binary()}", target]
        + [f"{name}={value}" for name, value in variables.items()],
        cwd=ROOT,
        env={name: value for name, value in environment().items() if name not in inherited},
        umask=0o077,  # The files' modes must not depend on it.
        check=True,
    )


def modes(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {f"/{path.relative_to(root)}": stat.S_IMODE(path.stat().st_mode) for path in files}


@pytest.mark.parametrize("prefix", [None, "/opt/weir"])
def test_install_honours_prefix_and_destdir(tmp_path, prefix):
    make("install", DESTDIR=tmp_path, **({"PREFIX": prefix} if prefix else {}))
    prefix = prefix or "/usr/local"
    program, unit = f"{prefix}/bin/weir", f"{prefix}/lib/systemd/system/weir.service"
    assert modes(tmp_path) == {program: 0o755, unit: 0o644}
    assert output(f"{tmp_path}{program}", "--version") == command("--version").stdout
    assert f"\nExecStart={program} serve " in Path(f"{tmp_path}{unit}").read_text()


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    make("package", PACKAGE_DIR=folder)
    (path,) = folder.iterdir()
    return path


@pytest.fixture(scope="module")
def unpacked(package, tmp_path_factory):
    root = tmp_path_factory.mktemp("unpacked")
    output("dpkg-deb", "--extract", package, root)
    return root


def test_the_package_has_the_binary_the_unit_and_its_settings(package, unpacked):
    assert modes(unpacked) == {
        "/etc/weir/definitions.json": 0o644,
        "/etc/weir/environment": 0o600,
        "/usr/bin/weir": 0o755,
        "/usr/lib/systemd/system/weir.service": 0o644,
        "/usr/share/doc/weir/changelog.gz": 0o644,
        "/usr/share/doc/weir/copyright": 0o644,
    }
    owners = {line.split()[1] for line in output("dpkg-deb", "--contents", package).splitlines()}
    assert owners == {"root/root"}
    version = output("dpkg-deb", "--field", package, "Version")
    assert output(unpacked / "usr/bin/weir", "--version") == f"weir {version}"


def test_the_packages_unit_names_its_files_and_an_upgrade_keeps_their_edits(package, unpacked):
    unit = (unpacked / "usr/lib/systemd/system/weir.service").read_text()
    assert "\nExecStart=/usr/bin/weir serve " in unit
    conffiles = output("dpkg-deb", "--info", package, "conffiles").split()
    assert sorted(re.findall(r"/etc/\S+", unit)) == conffiles
    assert json.loads((unpacked / "etc/weir/definitions.json").read_text()) == {}


def test_the_package_depends_on_each_library_and_on_the_charsets(package, unpacked):
    field = output("dpkg-deb", "--field", package, "Depends")
    names = [dependency.split()[0] for dependency in field.split(",")]
    architecture = output("dpkg", "--print-architecture").strip()
    libraries = [f"{name}:{architecture}" for name in names if name != "ca-certificates"]
    provided = {Path(line).name for line in output("dpkg", "--listfiles", *libraries).splitlines()}
    dynamic_section = output("readelf", "--dynamic", unpacked / "usr/bin/weir")
    needed = set(re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic_section))
    assert "libc.so.6" in needed
    assert needed | {"CP932.so", "UTF-16.so", "ISO8859-1.so"} <= provided
    assert "ca-certificates" in names
