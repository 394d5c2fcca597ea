"""What can happen to a process that runs kernels on the CPU: Ctrl-C, forks, a lack of memory, and its exit."""

import signal
import subprocess
import sys
import textwrap

import pytest
from support import BUILD, GIVE_UP_SECONDS

KERNELS = """
    import math, os, signal, sys, threading, time
    import numpy as np
    from kukri import cuda, vectorize

    def add_one(values):
        values[cuda.grid(1)] += 1

    def works(kernel=None):
        values = np.arange(64)
        (kernel or cuda.jit(add_one))[8, 8](values)
        assert values.tolist() == list(range(1, 65))

    # Each says that it has started, and then goes on for years.
    @cuda.jit
    def many_blocks(state):
        cuda.atomic.add(state, 0, 1)

    @cuda.jit
    def endless_loop(state):
        cuda.atomic.add(state, 0, 1)
        x = 2.0
        while x > 0:
            x = math.exp(math.sin(x))
        state[1] = x

    @cuda.jit
    def one_endless_block(state):
        cuda.atomic.add(state, 0, 1)
        x = 1
        for _ in range(1 << 22 if cuda.blockIdx.x == 0 else 1 << 62):  # The launching thread is likely to get 0.
            x = x * x + 3
        state[1] = x

    @cuda.jit
    def endless_barriers(state):
        cuda.atomic.add(state, 0, 1)
        while cuda.syncthreads_or(cuda.threadIdx.x == 1):
            pass

    @cuda.jit
    def endless_wait(state):
        cuda.atomic.add(state, 0, 1)
        if cuda.blockIdx.x == 1:
            while cuda.atomic.add(state, 1, 0) == 0:
                pass
        cuda.cg.this_grid().sync()

    def signal_once_started(state, number):
        def send():
            while state[0] == 0:
                time.sleep(0.001)
            os.kill(os.getpid(), number)
        threading.Thread(target=send, daemon=True).start()
"""


@pytest.fixture
def run(python):
    def run(script, **options):
        script = textwrap.dedent(KERNELS) + textwrap.dedent(script)
        return python("-W", "ignore::DeprecationWarning", "main.py", script=script, **options)

    return run


def test_ctrl_c_stops_any_launch(run):
    run("""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for launch in [
        many_blocks[(2**31 - 1, 65535), 32],
        endless_loop[1, 1],
        endless_loop[100, 32],
        one_endless_block[2, 1],
        endless_barriers[4, 64],
        endless_wait[8, 32],
    ]:
        state = np.zeros(2, np.int64)
        signal_once_started(state, signal.SIGINT)
        try:
            launch(state)
            sys.exit("it was not interrupted")
        except KeyboardInterrupt:
            assert state[0] > 0
        cuda.synchronize()
        works()
    """)


def test_a_handler_runs_during_a_launch_and_need_not_stop_it(run):
    run("""
    @cuda.jit
    def wait_for_handler(state):
        cuda.atomic.add(state, 0, 1)
        x = 0.5
        while cuda.atomic.add(state, 1, 0) == 0:
            for _ in range(1 << 24):
                x = 1 - x
        state[2] = 10 * x

    def handle(*_):
        works()
        state[1] = 1

    state = np.zeros(3, np.int64)
    signal.signal(signal.SIGUSR1, handle)
    signal_once_started(state, signal.SIGUSR1)
    wait_for_handler[1, 1](state)
    assert state.tolist() == [1, 1, 5]
    """)


def test_an_alarm_stops_a_ufunc_in_a_forked_child(run):
    run("""
    @vectorize(["f8(f8)"])
    def settle(x):
        while x > 0:
            x = math.exp(math.sin(x))
        return x

    assert settle(-1.0) == -1
    if os.fork() == 0:
        signal.signal(signal.SIGALRM, lambda *_: sys.exit(7))
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        settle(np.ones(10_000))
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
    """)


def test_a_program_keeps_its_own_sigurg(run):
    run(
        """
    urgent, state = [], np.zeros(2, np.int64)
    signal.signal(signal.SIGURG, lambda *_: urgent.append(1))
    signal.signal(signal.SIGUSR1, lambda *_: sys.exit(7 + len(urgent)))
    signal_once_started(state, signal.SIGUSR1)
    many_blocks[(2**31 - 1, 65535), 32](state)
    """,
        status=7,
    )


def test_ctrl_c_ends_the_command_and_keeps_the_old_output(tmp_path):
    source = "def chatter(out):\n    while True:\n        print('still here')\n"
    (tmp_path / "k.py").write_text(source)
    (tmp_path / "out.npy").write_text("the last run's")
    words = "run k.py -k chatter --grid 1 --block 1 --target cpu out=np.zeros(1) --save out=out.npy".split()
    # A shell's background job inherits a SIGINT that is ignored.
    command = ["env", "--default-signal=INT", BUILD / "bin" / "kukri", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path) as process:
        assert process.stdout.readline() == b"still here\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(GIVE_UP_SECONDS) == -signal.SIGINT
    assert sorted(each.name for each in tmp_path.iterdir()) == ["k.py", "out.npy"]
    assert (tmp_path / "out.npy").read_text() == "the last run's"


def test_a_fork_while_other_threads_compile_and_launch(run):
    run("""
    import itertools

    shared, forking = [cuda.jit(add_one)], True

    def compile_on():
        while forking:
            shared[0] = cuda.jit(add_one)
            works(shared[0])

    def launch_on():
        values, kernel = cuda.device_array(4096), shared[0]
        for size in itertools.takewhile(lambda _: forking, itertools.cycle(range(2, 64))):
            kernel[size, 8](values)

    threads = [threading.Thread(target=each) for each in (compile_on, compile_on, launch_on)]
    for thread in threads:
        thread.start()
    statuses = []
    for _ in range(12):
        time.sleep(0.01)
        if os.fork() == 0:
            signal.alarm(60)
            works(shared[0])
            works()
            os._exit(7)
        statuses.append(os.waitstatus_to_exitcode(os.wait()[1]))
        if statuses[-1] != 7:
            break
    forking = False
    assert statuses == [7] * 12, statuses
    """)


def test_a_fork_that_gives_up_on_a_compilation_tells_the_child(run):
    run("""
    import pytest
    from kukri import errors

    asked, forked = threading.Event(), threading.Event()

    class Slow:
        @property
        def step(self):
            asked.set()
            forked.wait()
            return 1

    slow, ready = Slow(), cuda.jit(add_one)

    @cuda.jit
    def stuck(values):
        values[cuda.grid(1)] += slow.step

    works(ready)
    threading.Thread(target=works, args=[stuck]).start()
    asked.wait()
    if os.fork() == 0:
        works(ready)
        with pytest.raises(errors.CudaDriverError, match="forked while another thread was compiling"):
            works(stuck)
        os._exit(7)
    forked.set()
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
    works(stuck)
    """)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(run, method):
    run(f"""
    import multiprocessing

    kernel = cuda.jit(add_one)

    def task(_):
        for _ in range(20):
            works(kernel)
        return os.getpid()

    if __name__ == "__main__":
        for _ in range(9):  # The last starts a compilation in the background.
            works(kernel)
        with multiprocessing.get_context("{method}").Pool(2) as pool:
            assert os.getpid() not in pool.map(task, range(4))
        works(kernel)
    """)


def test_running_out_of_host_memory(run):
    run("""
    import resource
    import pytest
    from kukri import errors

    @cuda.jit
    def roomy(values):
        own = cuda.local.array(50_000, np.int64)
        own[values[0]] = 1
        cuda.syncthreads()
        values[1] = own[values[0]]

    values = np.zeros(2, np.int64)
    for threads in (1, 2):  # After two shapes, its code serves any.
        roomy[1, threads](values)
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + (100 << 20), limits[1]))
    with pytest.raises(errors.CudaDriverError, match="out of memory: 1073741824 bytes"):
        cuda.device_array(1 << 30, np.uint8)
    with pytest.raises(errors.CudaDriverError, match="out of memory"):
        roomy[1, 1024](values)
    with pytest.raises(errors.CudaDriverError, match="out of memory"):
        works()
    resource.setrlimit(resource.RLIMIT_AS, limits)
    works()
    """)


@pytest.mark.parametrize("ending", ["", "sys.exit(0)", "import ctypes; ctypes.CDLL(None).exit(0)"])
def test_exit_during_a_background_compilation(run, target, ending, tmp_path):
    """With the first variant in the cache, the background thread is the first to use LLVM."""
    script = """
    kernels = [cuda.jit(add_one) for _ in range(3)]
    for _ in range({launches}):
        for kernel in kernels:
            works(kernel)
    """
    env = {"KUKRI_CACHE": "on", "KUKRI_CACHE_DIR": str(tmp_path / "cache")}
    run(script.format(launches=1), env=env)
    assert run(script.format(launches=9) + ending, env=env).stderr == ""


def test_a_kernel_may_need_more_stack_than_its_threads_have(python):
    script = """
    import threading
    import numpy as np
    import pytest
    from kukri import cuda

    @cuda.jit
    def roomy(values):
        own = cuda.local.array(60_000, np.int64)
        for i in range(own.size):
            own[i] = 2 * i
        values[cuda.grid(1)] = own[values[cuda.grid(1)]]

    def descend(values, depth):
        own = cuda.local.array(100, np.int64)
        own[depth % 100] = depth
        values[0] += descend(values, depth + 1) if depth >= 0 else 0
        return own[values[1]]

    @cuda.jit
    def runaway(values):
        descend(values, 0)

    def launch():
        values = np.arange(256)
        roomy[256, 1](values)
        assert values.tolist() == list(range(0, 512, 2))
        with pytest.raises(RecursionError):
            runaway[256, 1](values)

    launch()
    threading.stack_size(128 << 10)
    threading.Thread(target=launch).start()
    """
    words = ["-c", 'ulimit -s 400 && exec "$0" main.py', sys.executable]
    assert python(*words, script=script, executable="sh").stderr == ""


def test_exit_while_daemon_threads_are_at_work(run, target):
    done = run("""
    kernel, double, values = cuda.jit(add_one), vectorize(["f8(f8)"])(lambda x: 2 * x), cuda.device_array(64)
    steps = [lambda: kernel[8, 8](values), cuda.synchronize, lambda: cuda.device_array(1), lambda: double(np.ones(9))]

    def repeat(step):
        while True:
            step()

    class Lingering:
        def __del__(self, sleep=time.sleep):
            sleep(0.05)  # The threads ask for the GIL during the shutdown.

    for step in steps:
        step()
        threading.Thread(target=repeat, args=[step], daemon=True).start()
    sys.lingering = Lingering()
    time.sleep(0.05)
    """)
    assert done.stderr == ""


def test_exit_waits_for_a_daemon_threads_compilation(run):
    done = run("""
    asked = threading.Event()

    class Slow:
        @property
        def step(self):
            asked.set()
            time.sleep(0.3)
            os.write(1, b"answered")
            return 1

    slow = Slow()

    @cuda.jit
    def late(values):
        values[cuda.grid(1)] += slow.step

    threading.Thread(target=works, args=[late], daemon=True).start()
    asked.wait()
    """)
    assert done.stdout.startswith("answered") and done.stderr == ""


def test_an_exit_handler_may_compile(python):
    script = """
    import atexit
    atexit.register(lambda: print(vectorize(["i8(i8)"])(lambda x: 2 * x)(21)))  # It runs after kukri's.
    from kukri import vectorize
    """
    assert python("main.py", script=script).stdout == "42\n"


def test_a_kernel_may_write_a_little_past_an_allocation(run):
    """A GPU rounds each one up to 256 bytes at least, and programs that lack a guard get by on that."""
    run("""
    @cuda.jit(boundscheck=False)
    def fill(values, value):
        values[cuda.grid(1)] = value

    arrays = [cuda.device_array(1, np.int64) for _ in range(100)]
    for number, values in enumerate(arrays):
        fill[1, 32](values, number)
    assert [values[0] for values in arrays] == list(range(100))
    """)
