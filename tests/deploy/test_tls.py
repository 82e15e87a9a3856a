"""The TLS recipe, with each member on a host of its own: a network namespace on one bridge."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "deploy" / "tls.sh"
HOSTS = {name: f"10.77.0.{n}" for n, name in enumerate(["s3", "head", "one", "two", "user"], 1)}
SCHEDULER = f"tls://{HOSTS['head']}:8786"


class Network:
    def __init__(self, stack, folder):
        self.stack, self.folder, self.prefix = stack, folder, f"daskbio{os.getpid()}-"
        self.environment = {
            **os.environ,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DASKBIO_TLS": str(folder / "tls"),
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://{HOSTS['s3']}:9000",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def add_host(self, host):
        subprocess.run(["ip", "netns", "add", self.prefix + host], check=True, capture_output=True)
        self.stack.callback(subprocess.run, ["ip", "netns", "delete", self.prefix + host])
        self.ip(host, "link set lo up")

    def join_hosts(self):
        self.ip("switch", "link add bridge0 type bridge")
        self.ip("switch", "link set bridge0 up")
        for host, address in HOSTS.items():
            self.add_host(host)
            self.ip("switch", f"link add to-{host} type veth peer eth0 netns {self.prefix}{host}")
            self.ip("switch", f"link set to-{host} master bridge0 up")
            self.ip(host, f"address add {address}/24 dev eth0")
            self.ip(host, "link set eth0 up")

    def ip(self, host, words):
        subprocess.run(["ip", "-n", self.prefix + host, *words.split()], check=True)

    def on(self, host, command):
        return ["ip", "netns", "exec", self.prefix + host, *map(str, command)]

    def start(self, host, *command):
        log = self.stack.enter_context((self.folder / f"{host}.log").open("w"))
        options = {"env": self.environment, "cwd": self.folder, "stdout": log, "stderr": log}
        process = self.stack.enter_context(subprocess.Popen(self.on(host, command), **options))
        self.stack.callback(process.terminate)

    def run(self, host, *command, status=0, **environment):
        finished = subprocess.run(
            self.on(host, command),
            env={**self.environment, **environment},
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert finished.returncode == status, finished.stdout + finished.stderr
        return finished.stdout + finished.stderr

    def listeners(self, host):
        return [line.split()[3] for line in self.run(host, "ss", "-Hltn").splitlines()]


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    if not (shutil.which("ip") and shutil.which("openssl")):
        pytest.skip("needs iproute2 and openssl")
    with ExitStack() as stack:
        network = Network(stack, tmp_path_factory.mktemp("hosts"))
        try:
            network.add_host("switch")
        except subprocess.CalledProcessError:
            pytest.skip("needs the right to make network namespaces")
        network.join_hosts()
        network.run("user", SCRIPT, "certificates")
        network.start("s3", "moto_server", "--host", HOSTS["s3"], "--port", 9000)
        network.start("head", SCRIPT, "scheduler", HOSTS["head"])
        for host in ("one", "two"):
            network.start(host, SCRIPT, "worker", SCHEDULER, HOSTS[host], "--nthreads", 1)
        wait = f"import distributed; distributed.Client('{SCHEDULER}').wait_for_workers(2, 120)"
        network.run("user", SCRIPT, "run", "python", "-c", wait)
        for _ in range(600):
            if network.listeners("s3"):
                break
            time.sleep(0.1)
        yield network


def test_a_scan_of_a_store_on_s3_equals_a_local_one(network, shared):
    study = shared / "epistasis" / "gametes_mixed123.bed"
    network.run("user", "python", "-c", "import s3fs; s3fs.S3FileSystem().mkdir('lab')")
    network.run("user", "daskbio", "epistasis", "convert", study, "--out", "s3://lab/study.zarr")
    network.run("user", "daskbio", "epistasis", "scan", study, "--out", "here")
    scan = ["daskbio", "epistasis", "scan", "s3://lab/study.zarr", "--out", "there"]
    network.run("user", SCRIPT, "run", *scan, "--scheduler", SCHEDULER)
    here, there = (network.folder / name / "interactions.tsv" for name in ("here", "there"))
    assert there.read_text() == here.read_text()
    readers = (network.folder / "s3.log").read_text()
    assert HOSTS["one"] in readers or HOSTS["two"] in readers


@pytest.mark.parametrize("stranger", ["no TLS", "no certificate", "another certificate"])
def test_a_stranger_is_refused(network, stranger):
    command = ["daskbio", "demo", "--scheduler", SCHEDULER]
    settings = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
    if stranger == "no TLS":
        command[-1] = SCHEDULER.replace("tls:", "tcp:")
    else:
        # The stranger trusts the scheduler, so only the scheduler can be the one that refuses.
        settings["DASK_DISTRIBUTED__COMM__TLS__CA_FILE"] = str(network.folder / "tls" / "ca.pem")
    if stranger == "another certificate":
        network.run("user", SCRIPT, "certificates", DASKBIO_TLS="other")
        settings["DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT"] = "other/client.pem"
        settings["DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY"] = "other/client.key"
    assert "Cannot connect to the scheduler" in network.run("user", *command, status=2, **settings)


def test_every_port_beyond_loopback_demands_a_certificate(network):
    knock = (
        "import socket, ssl, sys\n"
        "context = ssl.create_default_context(cafile='tls/ca.pem')\n"
        "context.check_hostname, context.maximum_version = False, ssl.TLSVersion.TLSv1_2\n"
        "try: context.wrap_socket(socket.create_connection(sys.argv[1].split(':'), 20))\n"
        "except OSError as error: print(repr(error))"
    )
    for host, expected in (("head", 1), ("one", 2)):
        exposed = [port for port in network.listeners(host) if not port.startswith("127.0.0.1:")]
        assert [port.split(":")[0] for port in exposed] == [HOSTS[host]] * expected
        for port in exposed:
            refusal = network.run("user", "python", "-c", knock, port)
            assert "Error" in refusal and "WRONG_VERSION" not in refusal
