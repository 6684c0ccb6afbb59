//! Medians, what `/proc` knows of a process, and the two Markdown tables.

use std::fs;
use std::time::Duration;

/// The head of the table that compares Echolot with its peers.
pub const PEER_TABLE: &str = "| Work | Echolot | Peer | Its figure | Peer ÷ Echolot |\n| --- | --- | --- | --- | --- |";
/// The head of the table that compares a usual size with ten times that.
pub const GROWTH_TABLE: &str = "| Work | Time at 1× | At 10× | Growth | Peak memory at 1× | At 10× | Growth |\n\
                          | --- | --- | --- | --- | --- | --- | --- |";

/// A time, and the peak memory in MiB.
pub type Cost = (Duration, f64);
/// The time of work that Echolot stopped at one of its limits, as it does with a long jq filter on a slow machine.
pub const STOPPED: Duration = Duration::MAX;

/// Returns the median of `runs` runs. Several get one more before them, which fills the caches and does not count.
pub fn median<T: PartialOrd>(runs: usize, run: impl FnMut() -> T) -> T {
    let mut all: Vec<_> = std::iter::repeat_with(run).skip(usize::from(runs > 1)).take(runs).collect();
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all.swap_remove(runs / 2)
}

/// The medians of two things that take turns, since a machine's speed drifts by more than the two may differ.
pub fn alternating_medians(
    runs: usize,
    mut own: impl FnMut() -> Duration,
    mut peer: impl FnMut() -> Duration,
) -> [Duration; 2] {
    let mut own_times = Vec::new();
    let mut peer_times = Vec::new();
    for _ in 0..=runs {
        own_times.push(own());
        peer_times.push(peer());
    }
    [own_times, peer_times].map(|times| {
        let mut times = times.into_iter();
        median(runs, || times.next().unwrap())
    })
}

pub fn print_times(work: &str, own: Duration, peer: &str, theirs: Duration) {
    println!("| {work} | {} | {peer} | {} | {} |", time(own), time(theirs), ratio(theirs.div_duration_f64(own)));
}

pub fn print_memory(work: &str, own: f64, peer: &str, theirs: f64) {
    println!("| {work} | {own:.1} MiB | {peer} | {theirs:.1} MiB | {} |", ratio(theirs / own));
}

/// Prints rows of the growth table. Each list has the same kinds of work, in the same order.
pub fn print_growth(subject: &str, [usual, tenfold]: [Vec<(&str, Cost)>; 2]) {
    for ((work, (time_1, memory_1)), (_, (time_10, memory_10))) in usual.into_iter().zip(tenfold) {
        let factor = if time_10 == STOPPED { String::new() } else { ratio(time_10.div_duration_f64(time_1)) };
        let times = format!("{} | {} | {factor}", time(time_1), time(time_10));
        let memory = format!("{memory_1:.0} MiB | {memory_10:.0} MiB | {}", ratio(memory_10 / memory_1));
        println!("| {subject}: {work} | {times} | {memory} |");
    }
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() * 1e3 {
        _ if time == STOPPED => "stopped at a limit".to_owned(),
        milliseconds @ ..10.0 => format!("{milliseconds:.2} ms"),
        milliseconds @ ..1e3 => format!("{milliseconds:.0} ms"),
        milliseconds => format!("{:.2} s", milliseconds / 1e3),
    }
}

fn ratio(ratio: f64) -> String {
    format!("{ratio:.*}×", if ratio < 20.0 { 2 } else { 0 })
}

/// Returns a process's resident memory in MiB.
pub fn resident(pid: u32) -> f64 {
    mebibytes(pid, "VmRSS:")
}

/// Returns the most memory that a process has had since it started, in MiB.
pub fn peak(pid: u32) -> f64 {
    mebibytes(pid, "VmHWM:")
}

fn mebibytes(pid: u32, field: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.0
}

/// Returns the processor time that a process's living threads have used.
pub fn processor_time(pid: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let statistics = threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
    Duration::from_nanos(statistics.map(|line| line.split(' ').next().unwrap().parse::<u64>().unwrap()).sum())
}

pub fn machine() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap();
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let load = fs::read_to_string("/proc/loadavg").unwrap();
    let cores = std::thread::available_parallelism().unwrap();
    let load = load.split(' ').next().unwrap();
    format!(
        "{cores} cores of {}, with a load of {load} at the start",
        model.map_or("an unnamed kind", |(_, name)| name)
    )
}
