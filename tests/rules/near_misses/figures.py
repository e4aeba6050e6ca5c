"""Times, and the units that they are given."""


def labelled(line):
    program = f"""
        def report(log, start, end):
            end.record()
            end.synchronize()
            taken = start.elapsed_time(end)
            {line}  # CUD107
    """
    return program, "(end)", "(end) / 1000"


CHANGES = {
    "a field with a name": labelled('print("{n} took {t:.3f}s".format(t=taken, n=log.name))'),
    "a field with a number": labelled('print("{{{1}}} took {0:.3f} s".format(taken, log.name))'),
    "a figure that takes the place of its start": (
        """
        def measure(x):
            x = x.cuda()
            spent = time.time()
            x @ x
            spent = (time.time() - spent) * 1000  # CUD301
            print(spent)
        """,
        "print(spent)",
        "",
    ),
    "one in a script's main block": (
        """
        def report():
            print(spent)
        if __name__ == "__main__":
            x = torch.ones(8, 8, device="cuda")
            spent = time.time()
            x @ x
            spent = time.time() - spent  # CUD301
        """,
        "print(spent)",
        "pass",
    ),
    "one that the next round reads": (
        """
        def measure(x, rounds):
            x, spent = x.cuda(), 0
            for _ in range(rounds):
                print(spent)
                began = time.time()
                x @ x
                spent = time.time() - began  # CUD301
        """,
        "print(spent)",
        "",
    ),
    "a logger's template": labelled('log.info("%d rounds took %.3f seconds", 8, taken)'),
    "a template with two fields": labelled('print("{} took {:.3f} s".format("it", taken))'),
    "the next argument of print": labelled('print("took", taken, "seconds")'),
    "a unit before the figure": labelled('print(f"time (s): {taken}")'),
    "a key": labelled('return {"latency_s": taken}'),
    "an array": labelled('a = np.zeros(3); a[0] = taken; print(f"{np.mean(a)} s")'),
    "a ratio": labelled("began = time.time(); spent = time.time() - began; print(spent / taken)"),
    "a figure that a helper gives back": (
        """
        def logged(figure, log):
            log.flush()
            return figure
        def report(log, start, end):
            end.record()
            end.synchronize()
            print(logged(start.elapsed_time(end), log), "seconds")  # CUD107
        """,
        "log.flush()",
        "figure /= 1000",
    ),
    "the sum of either of two lists": (
        """
        def report(work, start, end, is_off):
            start.record(); work(); end.record(); end.synchronize()
            laps = [] if is_off else [start.elapsed_time(end)]
            if not is_off or work.is_short:
                began = time.time()
                return sum(laps) + (time.time() - began)  # CUD107
        """,
        "sum(laps)",
        "sum(laps) / 1000",
    ),
    "a figure that nothing reads": (
        """
        def step(x):
            began = time.time()
            y = x.cuda() @ x.cuda()
            taken = time.time() - began  # CUD301
            eta = int(9 * taken)
            return y, taken
        """,
        "taken = time",
        "taken = 1; unused = time",
    ),
    "a stopwatch whose user says that it times a set-up": (
        """
        class Stopwatch:
            def start(self):
                self.began = time.time()
            def lap(self):
                return time.time() - self.began  # CUD301
        def main(times):
            watch, x = Stopwatch(), torch.ones(8, device="cuda")
            watch.start()
            cpu_time = watch.lap()
            dist.all_reduce(x)
            times["sum"] = watch.lap()
        """,
        '"sum"',
        '"nccl init"',
    ),
    "a flag that tests decide": (
        """
        def lap(work, step):
            measures = False
            start, end = (torch.cuda.Event(enable_timing=True), torch.cuda.Event(measures))
            start.record(); work(); end.record(); end.synchronize()
            if work.is_measured:
                return start.elapsed_time(end)  # CUD102
        """,
        "= False",
        "= True if step % 4 else False",
    ),
    "the milliseconds of Triton's benchmark": (
        """
        from triton.testing import do_bench
        def report(kernel):
            seconds = do_bench(kernel)
            print(f"{seconds:.3f} s")  # CUD107
        """,
        "} s",
        "} ms",
    ),
    "a quantile of Triton's benchmark": (
        """
        import triton
        def report(kernel):
            median, low = triton.testing.do_bench_cudagraph(kernel, quantiles=[0.5, 0.2])
            return {"latency_us": median}  # CUD107
        """,
        "median}",
        "median * 1000}",
    ),
    "a lap that is read from its end": (
        """
        class Laps:
            def __init__(self):
                self.last = torch.cuda.Event(enable_timing=True)
                self.last.record()
            def lap(self):
                now = torch.cuda.Event(enable_timing=True)
                now.record()
                now.synchronize()
                return now.elapsed_time(self.last)  # CUD104
        """,
        "now.elapsed_time(self.last)",
        "self.last.elapsed_time(now)",
    ),
    "a helper's milliseconds, under a keyword": (
        """
        def measure():
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            start.record()
            end.record()
            end.synchronize()
            return start.elapsed_time(end)
        def report(table):
            table.add_row(latency_ms=measure() * 1000)  # CUD107
        """,
        " * 1000",
        "",
    ),
    "a figure that is stored under a key": (
        """
        def measure():
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            start.record()
            end.record()
            end.synchronize()
            return start.elapsed_time(end)
        def report(row):
            row["step_seconds"] = measure()  # CUD107
        """,
        "step_seconds",
        "step_ms",
    ),
    "one list for both clocks": (
        """
        def measure():
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            start.record()
            end.record()
            end.synchronize()
            return start.elapsed_time(end)
        def report(history, has_events):
            began = time.time()
            if has_events:
                history.append(measure())
            else:
                history.append(time.time() - began)  # CUD107
        """,
        "(measure())",
        "(measure() / 1000)",
    ),
    "what is left of a budget in seconds": (
        """
        def measure():
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            start.record()
            end.record()
            end.synchronize()
            return start.elapsed_time(end)
        def has_room():
            began = time.time()
            return measure() < 2 - (time.time() - began)  # CUD107
        """,
        "measure() <",
        "measure() / 1000 <",
    ),
    "timing that an attribute turns on": (
        """
        class Probe:
            def __init__(self, mode):
                self.profiles = False
                self.start = torch.cuda.Event(enable_timing=self.profiles)
            def read(self, end):
                self.start.record()
                end.record()
                end.synchronize()
                return self.start.elapsed_time(end)  # CUD102
        """,
        "= False",
        '= mode == "tidy"',
    ),
    "an average that is scaled": (
        """
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        times = []
        for _ in range(10):
            start.record(), end.record(), end.synchronize()
            times.append(start.elapsed_time(end))
        print(f"{np.mean(times)} s")  # CUD107
        """,
        "(times)",
        "(times) / 1000",
    ),
    "a rate that is scaled": (
        """
        def report(tokens):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record(), end.record(), end.synchronize()
            print(f"{tokens / start.elapsed_time(end)} tokens/s")  # CUD107
        """,
        "tokens /",
        "1000 * tokens /",
    ),
    "a function that is named for its unit": (
        """
        def elapsed_seconds(start, end):
            end.synchronize()
            return start.elapsed_time(end)  # CUD107
        """,
        "time(end)",
        "time(end) / 1000",
    ),
    "a wrong unit that a variable and its function both name": (
        """
        def elapsed_seconds(start, end):
            end.synchronize()
            seconds = start.elapsed_time(end)  # CUD107
            return seconds
        """,
        "time(end)",
        "time(end) / 1000",
    ),
    "a rate from a variable that is in the wrong unit": (
        """
        def rate(start, end, tokens):
            end.synchronize()
            seconds = start.elapsed_time(end)  # CUD107
            return {"tokens_per_second": tokens / seconds}
        """,
        "time(end)",
        "time(end) / 1000",
    ),
    "the median of a generator": (
        """
        import statistics
        def laps(pairs):
            for start, end in pairs:
                end.synchronize()
                yield start.elapsed_time(end)
        def main(pairs):
            print(f"{statistics.median(laps(pairs))} s")  # CUD107
        """,
        "} s",
        "} ms",
    ),
    "a figure that is logged under a name": (
        """
        def log(writer):
            start, end = torch.cuda.Event(True), torch.cuda.Event(True)
            start.record(), end.record(), end.synchronize()
            writer.add_scalar("train/step_ms", start.elapsed_time(end) * 1000, 0)  # CUD107
        """,
        "_ms",
        "_us",
    ),
    "a figure that is kept in an attribute": (
        """
        class Timer:
            def stop(self):
                self.end.record(), self.end.synchronize()
                self.total_seconds = self.start.elapsed_time(self.end)  # CUD107
                pass
        """,
        "pass",
        "self.total_seconds /= 1000",
    ),
    "a key with its unit in brackets": (
        """
        def measure(start, end):
            end.synchronize()
            return {"Latency (µs)": start.elapsed_time(end)}  # CUD107
        """,
        "(end)}",
        "(end) * 1000}",
    ),
    "a variable of two units that is then collected": (
        """
        def measure(start, end, is_on_a_gpu):
            end.synchronize()
            began, times = time.time(), []
            taken = start.elapsed_time(end) if is_on_a_gpu else time.time() - began  # CUD107
            times.append(taken)
            return times
        """,
        "(end) if",
        "(end) / 1000 if",
    ),
    "a rate that is named before its figure": (
        """
        def report(start, end, rounds):
            end.synchronize()
            spent = start.elapsed_time(end)
            print(f"QPS, {100 / spent}, time, {spent}")  # CUD107
        """,
        "100 / spent",
        "100 / (spent / 1000)",
    ),
    "seconds of the host that are called milliseconds": (
        """
        def bench(x):
            torch.cuda.synchronize()
            began = time.time()
            x @ x
            torch.cuda.synchronize()
            print(f"{time.time() - began:.1f} ms")  # CUD107
        """,
        "{time.time() - began:",
        "{(time.time() - began) * 1e3:",
    ),
    "an average over the rounds that is not scaled": (
        """
        def bench(x, rounds=1000):
            torch.cuda.synchronize()
            began = time.time()
            for _ in range(rounds):
                x @ x
            torch.cuda.synchronize()
            print("%.3f ms" % ((time.time() - began) / rounds))  # CUD107
        """,
        " / rounds",
        "",
    ),
    "an average over a constant count of rounds": (
        """
        def bench(x, start, end):
            start.record()
            for _ in range(50):
                x @ x
            end.record()
            end.synchronize()
            print(start.elapsed_time(end) / 50, "s")  # CUD107
        """,
        "/ 50,",
        "/ 50 / 1000,",
    ),
    "laps that a helper labels": (
        """
        def report(laps):
            return {"Latency(ms)": np.median(laps)}  # CUD107
        def bench(x):
            laps = []
            for _ in range(10):
                torch.cuda.synchronize()
                began = time.perf_counter()
                x @ x
                torch.cuda.synchronize()
                laps.append(time.perf_counter() - began)
            return report(laps)
        """,
        "(ms)",
        "(s)",
    ),
    "a time that is scaled twice, and not multiplied by a count": (
        """
        STEPS = 1000
        def bench(start, end):
            end.synchronize()
            print(f"{start.elapsed_time(end) * 1000} ms")  # CUD107
        """,
        "* 1000",
        "* STEPS",
    ),
    "a time that is the host's alone is left to others": (
        """
        def bench(load):
            torch.cuda.synchronize()
            began = time.time()
            load(); torch.cuda.synchronize()
            spent_ms = time.time() - began  # CUD107
            return spent_ms
        """,
        "load(); torch.cuda.synchronize()",
        'os.stat("a")',
    ),
    "a lone figure in a message that says what it is": (
        """
        def bench(x, size):
            began = time.time()
            x.cuda() @ x
            spent = time.time() - began  # CUD301
            print(f"Running for size={size} took {spent:.2f}s")
        """,
        "Running",
        "Compiling",
    ),
    "a function that is named after the time that it gives": (
        """
        def a_step_seconds(x):
            laps = []
            for _ in range(10):
                began = time.time()
                x.cuda() @ x
                laps.append(time.time() - began)  # CUD301
            return np.median(laps)
        """,
        "a_step",
        "a_launch",
    ),
    "a template's later words, which name another figure": (
        """
        def bench(x, left):
            began = time.time()
            x.cuda() @ x
            spent = time.time() - began  # CUD301
            print("Took {:.2f} for {}, ETA {}".format(spent, 1, left))
        """,
        "Took",
        "Host",
    ),
    "an array of laps, whose mean is scaled again": (
        """
        def bench(start, end, rounds):
            laps = np.zeros(rounds)
            for each in range(rounds):
                end.synchronize()
                laps[each] = start.elapsed_time(end)
            print(f"{laps.mean() * 1000} ms")  # CUD107
        """,
        "laps.mean() * 1000",
        "np.sum(laps) / rounds",
    ),
    "the share of each item of a batch": (
        """
        def bench(start, end):
            end.synchronize()
            print(f"{start.elapsed_time(end) / 1000} ms")  # CUD107
        """,
        "} ms",
        "} ms/image",
    ),
    "a time for a thousand": (
        """
        def bench(start, end):
            end.synchronize()
            print(f"all steps will take {start.elapsed_time(end)} s")  # CUD107
        """,
        "all steps",
        "1000 steps",
    ),
    "units that stand before their figures": (
        """
        def bench(start, end):
            end.synchronize()
            spent = start.elapsed_time(end)
            print(f"took {spent} us {spent * 1e3} us")  # CUD107
        """,
        "took {spent} us {spent * 1e3} us",
        "ms {spent} us {spent * 1e3}",
    ),
    "a time that its object scales": (
        """
        import dataclasses
        @dataclasses.dataclass
        class Result:
            spent: float
            def __post_init__(self):
                pass
        def bench(start, end):
            end.synchronize()
            print(f"{Result(start.elapsed_time(end)).spent} s")  # CUD107
        """,
        "pass",
        "self.spent /= 1000",
    ),
    "a rate over a time that is divided too far": (
        """
        def bench(start, end, count):
            end.synchronize()
            tokens_per_sec = count / (start.elapsed_time(end) / 1e6)  # CUD107
        """,
        "1e6",
        "1e3",
    ),
    "the time of what is compiled is no time to compile": (
        """
        x = torch.ones(8, 8, device="cuda")
        began = time.time()
        y = x @ x
        print(f"Compiled model: {time.time() - began}")  # CUD301
        """,
        "model: ",
        "the model in ",
    ),
    "a thousand that is also a count of rounds": (
        """
        def report(start, end, x):
            for _ in range(1000):
                x @ x
            end.synchronize()
            print(f"{start.elapsed_time(end)} s")  # CUD107
        """,
        "(end)}",
        "(end) / 1e3}",
    ),
    "an average whose count is kept from 0": (
        """
        def report(start, end, laps):
            end.synchronize()
            print(f"{start.elapsed_time(end) / max(len(laps), 1) * 1000} ms")  # CUD107
        """,
        " * 1000",
        "",
    ),
    "what took the time is named by an argument": (
        """
        def report(run, what, indent):
            began = time.time()
            run()
            print(f"{indent}{what} took {time.time() - began} seconds")  # CUD301
        a = torch.ones(4096, 4096, device="cuda")
        report(lambda: a @ a, "the product", find_indent())
        """,
        "the product",
        "the warm-up",
    ),
    "the run of what is jitted, and not its compilation": (
        """
        import jax, jax_dataclasses
        step = jax_dataclasses.jit(lambda x: x @ x)
        began = time.time()
        step(jax.numpy.ones((8, 8)))
        print("JIT runtime:", time.time() - began)  # CUD301
        """,
        "JIT runtime",
        "JIT time",
    ),
}
