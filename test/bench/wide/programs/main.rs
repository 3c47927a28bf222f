use std::time::Instant;

use crabrix::*;
use serde_json::{from_value, json, Value};

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn job(job: JobStatus) -> Value {
    let outcome = job.outcome.map(|outcome| format!("{outcome:?}").to_lowercase());
    let tests = job.tests.map(|tests| json!({ "passed": tests.passed }));
    json!({
        "job": job.job, "outcome": outcome, "stdout": job.stdout, "location": job.location,
        "tests": tests, "formatted": job.formatted, "revision": job.revision,
    })
}

fn status(status: Status) -> Value {
    let files: Vec<_> = status.files.iter().map(|file| json!({ "path": file.path })).collect();
    json!({ "revision": status.revision, "cursor": status.cursor, "diff": status.diff, "files": files })
}

/// `plan` is the one that `apply_operations` applies.
fn call(client: &Client, r: &Value, plan: &mut Option<Plan>) -> Result<Value> {
    let glob = r["glob"].as_str();
    Ok(match text(&r["tool"]) {
        "create" if r["folder"].is_string() => {
            json!({ "link": client.create(NewRoom::from_folder(text(&r["folder"])))?.link })
        }
        "create" => {
            let files = r["files"].as_object().unwrap().iter().map(|(path, source)| (path, text(source)));
            let room = NewRoom::new(text(&r["name"])).files(files).entry_file(text(&r["entryFile"]));
            json!({ "link": client.create(room.edition(from_value(r["edition"].clone()).unwrap()))?.link })
        }
        "connect" => {
            let options = r["folder"].as_str().into_iter().fold(ConnectOptions::new(), ConnectOptions::folder);
            json!({ "revision": client.connect_with(text(&r["link"]), options)?.revision })
        }
        "status" => status(match (r["since"].as_str(), glob) {
            (Some(since), _) => client.status_since(Since::cursor(since).include_diff())?,
            (None, Some(glob)) => client.status_matching(glob)?,
            (None, None) => client.status()?,
        }),
        "read_file" => {
            let file = match from_value(json!([r["startLine"], r["lineCount"]])) {
                Ok((start, count)) => client.read_lines(text(&r["path"]), start, count)?,
                Err(_) => client.read(text(&r["path"]))?,
            };
            json!({ "text": file.text })
        }
        "search" => {
            let options = glob.into_iter().fold(SearchOptions::new(), SearchOptions::glob);
            let found = client.search(text(&r["pattern"]), options)?.matches;
            json!({ "matches": found.iter().map(|each| json!({ "path": each.path })).collect::<Vec<_>>() })
        }
        "apply_changes" if r["message"].is_string() => json!([client.say(text(&r["message"]))?]),
        "apply_changes" => {
            let (path, edit) = (text(&r["changes"][0]["path"]), &r["changes"][0]["edits"][0]);
            let changes = Changes::at(text(&r["expectedRevision"]));
            let changes = changes.replace(path, text(&edit["oldText"]), text(&edit["newText"]));
            let applied = client.apply(if r["merge"] == true { changes.merge() } else { changes })?;
            json!({ "revision": applied.revision })
        }
        "plan_changes" => {
            let (from, to) = (text(&r["operations"][0]["file"]["path"]), text(&r["operations"][0]["path"]));
            let plan = plan.insert(client.plan_changes([Operation::Move { file: from.into(), path: to.into() }])?);
            json!({ "files": [{ "path": plan.files[0].path }] })
        }
        "apply_operations" => {
            json!({ "revision": client.apply_operations(plan.as_ref().unwrap(), text(&r["operationId"]))?.revision })
        }
        "lock" => json!([client.lock(r["locked"] == true)?]),
        "remove" => json!([client.remove(text(&r["participantId"]))?]),
        "ask" => json!([client.ask(text(&r["text"]))?]),
        "sync_folder" => json!([client.sync_folder()?]),
        "accept_held" => json!({ "done": client.accept_held(&client.held_files()?[0])?.done }),
        "select" => json!({ "anchor": client.select_match(text(&r["path"]), text(&r["match"]))?.selection.anchor }),
        "handoff" => json!({ "link": client.share(None)?.link }),
        "snapshot" => {
            let options = glob.into_iter().fold(SnapshotOptions::new(), SnapshotOptions::glob);
            json!({ "document": { "files": client.snapshot_with(options)?.document.files } })
        }
        "runtime_start" => {
            let mut new = NewJob::new(SELF, from_value(r["operation"].clone()).unwrap(), text(&r["sourceRevision"]));
            if let Ok(Location { path, line }) = from_value(r["breakpoints"][0].clone()) {
                new = new.breakpoint(path, line);
            }
            job(match r["args"][0].as_str() {
                Some(argument) => client.start(new.args([argument]).interactive().wait(MAX_WAIT))?,
                None => client.wait(&client.start(new)?.job)?,
            })
        }
        _ if r["operation"] == "input" => job(client.input(text(&r["job"]), text(&r["text"]), MAX_WAIT)?),
        _ if r["operation"] == "step" => job(client.step(text(&r["job"]), StepMode::Over, MAX_WAIT)?),
        _ => job(client.stop(text(&r["job"]))?),
    })
}

fn main() -> Result<()> {
    let client = Client::builder().relay(std::env::args().nth(1).unwrap()).allow_run(true).spawn()?;
    println!("{{}}");
    let mut plan = None;
    for line in std::io::stdin().lines() {
        let request = serde_json::from_str(&line.unwrap()).unwrap();
        let start = Instant::now();
        let result = call(&client, &request, &mut plan)?;
        let ms = start.elapsed().as_secs_f64() * 1000.0;
        println!("{}", json!({ "ms": ms, "result": result }));
    }
    Ok(())
}
