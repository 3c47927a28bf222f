//! The same steps as scenario.mjs and scenario.go. All three print transcript.txt.

use crabrix::*;

const SOURCE: &str = r#"fn main() {
    let line = std::io::stdin().lines().next().unwrap().unwrap();
    println!("{} {}", line.to_uppercase(), 6 * 9);
}
"#;

fn main() -> Result<()> {
    let ada = Client::builder().name("Ada").allow_run(true).spawn()?;
    let Created { link, status: room, .. } = ada.create(NewRoom::new("Scenario").file("main.rs", SOURCE))?;
    println!("created {} with {}", room.name, room.entry_file.unwrap());

    let bo = Client::builder().name("Bo").spawn()?;
    let joined = bo.connect(&link)?;
    println!("joined to {} with {} people", format!("{:?}", joined.mode).to_lowercase(), joined.participants.len());

    let first = ada.apply(Changes::at(room.revision).write("notes.md", "Notes\n"))?;
    let fix = Changes::at(joined.revision).replace("main.rs", "9", "7");
    let Error { code, retryable, details, .. } = bo.apply(fix.clone()).unwrap_err();
    let is_current = details["revision"] == first.revision;
    println!("stale edit: {code}, retryable {retryable}, names the current revision {is_current}");
    let merged = &bo.apply(fix.merge())?.files[0];
    println!("merged: {} {} +{} -{}", merged.kind, merged.path, merged.lines_added, merged.lines_removed);

    let plan = bo.plan_changes([Operation::Move { file: "main.rs".into(), path: "src/main.rs".into() }])?;
    let FileChange { kind, from, .. } = plan.files[0].clone();
    println!("planned: {kind} {} to {}", from.unwrap(), plan.after.entry_file.as_ref().unwrap());
    let moved = bo.apply_operations(&plan, "move")?;
    let again = bo.apply_operations(&plan, "move")?;
    println!("applied: already {}, then already {}", moved.already_applied, again.already_applied);

    let large = "\"\n".repeat(32 * 1024);
    let last = bo.apply(Changes::at(moved.revision).write("large.txt", &large))?;
    let text = bo.read("large.txt")?.text;
    println!("large file: {} bytes, intact {}", text.len(), text == large);

    let Error { code, retryable, action, .. } = bo.read("missing.rs").unwrap_err();
    println!("missing file: {code}, retryable {retryable}, has a next step {}", !action.is_empty());

    bo.say("ready")?;
    let mut cursor = room.cursor;
    'listening: loop {
        let status = ada.status_since(Since::cursor(cursor).wait(MAX_WAIT))?;
        for event in status.events {
            if let EventKind::Message { text } = event.kind {
                println!("heard {}: {text}", event.by);
                break 'listening;
            }
        }
        cursor = status.cursor;
    }

    let job = ada.wait(&ada.start(NewJob::new(SELF, RuntimeOperation::Run, &last.revision).stdin("hello\n"))?.job)?;
    let (is_same, is_ok) = (job.source_revision == last.revision, job.outcome == Some(Outcome::Ok));
    print!("ran that revision {is_same}, ok {is_ok}, exit {}: {}", job.exit_code.unwrap(), job.stdout);

    ada.end_room()?;
    println!("after the end: {}, {} files kept", ada.status().unwrap_err().code, ada.snapshot()?.files.len());
    Ok(())
}
