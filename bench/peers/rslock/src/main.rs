//! rslock, as `bench/adapters/adapter.hpp` specifies. All callers share one manager, which pipelines their commands.
//! The variant "async" runs them as tasks instead of threads, and "eager" retries sooner.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs, thread};

use rslock::LockManager;
use tokio::runtime::Builder;
use tokio::signal::unix::{signal, SignalKind};

const TTL: Duration = Duration::from_secs(30);
const CLOCK_MONOTONIC: i32 = 1;

static STOPPING: AtomicBool = AtomicBool::new(false);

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

async fn run_caller(manager: LockManager, caller: i64, name: String, hold: Duration) -> Vec<[i64; 4]> {
    let mut cycles = Vec::new();
    while !STOPPING.load(Ordering::Relaxed) {
        let asked = now();
        let lock = manager.lock(name.as_bytes(), TTL).await;
        let granted = now();
        if let Ok(lock) = lock {
            // Tokio's timer would round the hold up to 2 ms. A caller with a hold has a thread of its own.
            thread::sleep(hold);
            cycles.push([caller, asked, granted, now()]);
            manager.unlock(&lock).await;
        } else {
            cycles.push([caller, asked, granted, 0]);
        }
    }
    cycles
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
    let [_, servers, name, callers, hold_us, variant, output] = arguments.as_slice() else {
        return Err("expected SERVERS NAME CALLERS HOLD_US VARIANT OUTPUT".into());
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

    runtime.block_on(async {
        let mut sigterm = signal(SignalKind::terminate())?;
        let start = |caller| {
            let work = run_caller(manager.clone(), caller, name_of(caller), hold);
            let handle = runtime.handle().clone();
            if as_tasks {
                tokio::spawn(work)
            } else {
                tokio::task::spawn_blocking(move || handle.block_on(work))
            }
        };
        let running: Vec<_> = (0..callers).map(start).collect();
        fs::write(output, [])?;
        sigterm.recv().await;
        STOPPING.store(true, Ordering::Relaxed);

        let mut bytes = Vec::new();
        for caller in running {
            bytes.extend(caller.await?.into_iter().flatten().flat_map(i64::to_ne_bytes));
        }
        Ok(fs::write(output, bytes)?)
    })
}
