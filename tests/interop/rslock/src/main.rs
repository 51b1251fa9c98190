//! Usage: rslock-interop-peer try|hold|count NAME FOLDER. peers.hpp describes the actions.

use std::{env, error::Error, fs, path::Path, process::ExitCode, time::Duration};

use rslock::LockManager;
use tokio::{runtime::Runtime, time::sleep};

const PAUSE: Duration = Duration::from_millis(5);

fn main() -> Result<ExitCode, Box<dyn Error>> {
    Runtime::new()?.block_on(act())
}

async fn act() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = env::args().collect();
    let (action, name, folder) = (&arguments[1], arguments[2].as_bytes(), Path::new(&arguments[3]));
    let nodes = env::var("REDLOCK_NODES")?;
    let mut manager = LockManager::new(nodes.split(',').map(|node| format!("redis://{node}")).collect());
    manager.set_retry(1, PAUSE);
    let ttl = Duration::from_secs(if action == "hold" { 60 } else { 10 });

    if action == "count" {
        let mut increments = 0;
        while !folder.join("stop").exists() {
            if let Ok(lock) = manager.lock(name, ttl).await {
                let value: u64 = fs::read_to_string(folder.join("counter"))?.parse()?;
                sleep(Duration::from_millis(2)).await;
                fs::write(folder.join("counter"), (value + 1).to_string())?;
                increments += 1;
                manager.unlock(&lock).await;
            }
            sleep(PAUSE).await;
        }
        fs::write(folder.join("increments"), increments.to_string())?;
        return Ok(ExitCode::SUCCESS);
    }

    let Ok(lock) = manager.lock(name, ttl).await else {
        return Ok(ExitCode::from(75));
    };
    fs::write(folder.join("held"), "yes")?;
    while action == "hold" && !folder.join("stop").exists() {
        sleep(PAUSE).await;
    }
    manager.unlock(&lock).await;
    Ok(ExitCode::SUCCESS)
}
