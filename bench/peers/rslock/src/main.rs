//! rslock, as `bench/adapters/adapter.hpp` specifies. All callers share one manager, which pipelines their commands.
//! The variant "async" runs them as tasks instead of threads, and "eager" retries sooner.

use std::error::Error;
use std::io::{self, Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, mem, thread};

use rslock::LockManager;
use tokio::runtime::Builder;

const TTL: Duration = Duration::from_secs(30);
const CLOCK_MONOTONIC: i32 = 1;

type Cycle = [i64; 5];

extern "C" {
    fn clock_gettime(clock: i32, time: *mut [i64; 2]) -> i32;
}

/// `Instant` reads the same clock, but hides the number.
fn now() -> i64 {
    let mut time = [0; 2];
    // SAFETY: on 64-bit Linux a timespec is two i64.
    unsafe { clock_gettime(CLOCK_MONOTONIC, &mut time) };
    time[0] * 1_000_000_000 + time[1]
}

fn time_until(time: i64) -> Duration {
    Duration::from_nanos((time - now()).try_into().unwrap_or(0))
}

struct Turn {
    end: i64,
    gap: i64,
    deadline: i64,
    next_due: AtomicI64,
    cycles: Mutex<Vec<Cycle>>,
}

fn receive_turn(channel: &mut UnixStream) -> Option<Turn> {
    let mut number = || {
        let mut bytes = [0; 8];
        channel.read_exact(&mut bytes).ok().map(|()| i64::from_ne_bytes(bytes))
    };
    let (start, end, gap, deadline) = (number()?, number()?, number()?, number()?);
    Some(Turn { end, gap, deadline, next_due: AtomicI64::new(start), cycles: Mutex::default() })
}

fn send_report(channel: &mut UnixStream, cycles: &[Cycle]) -> io::Result<()> {
    let numbers = [cycles.len() as i64].into_iter().chain(cycles.iter().flatten().copied());
    channel.write_all(&numbers.flat_map(i64::to_ne_bytes).collect::<Vec<u8>>())
}

/// Tokio's timer would round each sleep up to a millisecond. A caller that sleeps has a thread of its own.
async fn run_caller(manager: LockManager, caller: i64, name: String, hold: Duration, turn: Arc<Turn>) {
    loop {
        let asked = if turn.gap == 0 { now() } else { turn.next_due.fetch_add(turn.gap, Ordering::Relaxed) };
        if turn.gap > 0 {
            if asked >= turn.end {
                return;
            }
            thread::sleep(time_until(asked));
        }
        let lock = manager.lock(name.as_bytes(), TTL).await;
        let (granted, mut releasing, mut released) = (now(), 0, 0);
        if let Ok(lock) = lock {
            thread::sleep(hold);
            releasing = now();
            manager.unlock(&lock).await;
            released = now();
        }
        turn.cycles.lock().unwrap().push([caller, asked, granted, releasing, released]);
        if turn.gap == 0 && granted.max(released) >= turn.end {
            return;
        }
    }
}

async fn challenge(manager: &LockManager, name: &str) -> Result<(), Box<dyn Error>> {
    let lock = manager.lock(name.as_bytes(), TTL).await?;
    if manager.lock(name.as_bytes(), TTL).await.is_ok() {
        return Err("the lock did not exclude".into());
    }
    manager.unlock(&lock).await;
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().collect();
    let [_, servers, name, callers, hold_us, variant, descriptor] = arguments.as_slice() else {
        return Err("expected SERVERS NAME CALLERS HOLD_US VARIANT CHANNEL".into());
    };
    let callers: i64 = callers.parse()?;
    let hold = Duration::from_micros(hold_us.parse()?);
    let name_of = |caller| if hold.is_zero() { format!("{name}:{caller}") } else { name.clone() };

    // The main thread drives the connections. A lone caller runs there too, which spares it every hand-over.
    let as_tasks = variant == "async" || (callers == 1 && hold.is_zero());
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let mut manager = LockManager::new(servers.split(',').map(|server| format!("redis://{server}")).collect());
    if hold.is_zero() {
        manager.set_retry(1, Duration::from_millis(1));
        runtime.block_on(challenge(&manager, &name_of(0)))?;
    } else {
        manager.set_retry(u32::MAX, Duration::from_millis(if variant == "eager" { 5 } else { 20 }));
    }

    // SAFETY: the harness leaves this descriptor open for the adapter alone.
    let mut channel = unsafe { UnixStream::from_raw_fd(descriptor.parse()?) };
    send_report(&mut channel, &[])?;
    while let Some(turn) = receive_turn(&mut channel).map(Arc::new) {
        let start = |caller| {
            let work = run_caller(manager.clone(), caller, name_of(caller), hold, turn.clone());
            let handle = runtime.handle().clone();
            if as_tasks {
                runtime.spawn(work)
            } else {
                runtime.spawn_blocking(move || handle.block_on(work))
            }
        };
        for caller in (0..callers).map(start).collect::<Vec<_>>() {
            if let Ok(ended) = runtime.block_on(async { tokio::time::timeout(time_until(turn.deadline), caller).await })
            {
                ended?;
            }
        }
        let cycles = mem::take(&mut *turn.cycles.lock().unwrap());
        send_report(&mut channel, &cycles)?;
    }
    runtime.shutdown_background();
    Ok(())
}
