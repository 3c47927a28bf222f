use std::time::Instant;

use crabrix::*;
use serde_json::{from_value, json, Value};

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn job(job: JobStatus) -> Value {
    let outcome = job.outcome.map(|outcome| format!("{outcome:?}").to_lowercase());
    json!({ "job": job.job, "outcome": outcome, "stdout": job.stdout, "location": job.location })
}

fn call(client: &Client, r: &Value) -> Result<Value> {
    Ok(match text(&r["tool"]) {
        "create" => {
            let files = r["files"].as_object().unwrap().iter().map(|(path, source)| (path, text(source)));
            let room = NewRoom::new(text(&r["name"])).files(files).entry_file(text(&r["entryFile"]));
            json!({ "link": client.create(room.edition(from_value(r["edition"].clone()).unwrap()))?.link })
        }
        "connect" => json!({ "revision": client.connect(text(&r["link"]))?.revision }),
        "status" => json!({ "revision": client.status()?.revision }),
        "read_file" => json!({ "text": client.read(text(&r["path"]))?.text }),
        "apply_changes" => {
            let (path, edit) = (text(&r["changes"][0]["path"]), &r["changes"][0]["edits"][0]);
            let changes = Changes::at(text(&r["expectedRevision"]));
            let changes = changes.replace(path, text(&edit["oldText"]), text(&edit["newText"]));
            let applied = client.apply(if r["merge"] == true { changes.merge() } else { changes })?;
            json!({ "revision": applied.revision })
        }
        "plan_changes" => {
            let (from, to) = (text(&r["operations"][0]["file"]["path"]), text(&r["operations"][0]["path"]));
            let plan = client.plan_changes([Operation::Move { file: from.into(), path: to.into() }])?;
            json!({ "files": [{ "path": plan.files[0].path }] })
        }
        "select" => json!({ "anchor": client.select_match(text(&r["path"]), text(&r["match"]))?.selection.anchor }),
        "handoff" => json!({ "link": client.share(None)?.link }),
        "snapshot" => json!({ "document": { "files": client.snapshot()?.document.files } }),
        "runtime_start" => {
            let mut new = NewJob::new(SELF, from_value(r["operation"].clone()).unwrap(), text(&r["sourceRevision"]));
            if let Ok(Location { path, line }) = from_value(r["breakpoints"][0].clone()) {
                new = new.breakpoint(path, line);
            }
            job(client.wait(&client.start(new)?.job)?)
        }
        _ if r["operation"] == "step" => job(client.step(text(&r["job"]), StepMode::Over, MAX_WAIT)?),
        _ => job(client.stop(text(&r["job"]))?),
    })
}

fn main() -> Result<()> {
    let client = Client::builder().relay(std::env::args().nth(1).unwrap()).allow_run(true).spawn()?;
    println!("{{}}");
    for line in std::io::stdin().lines() {
        let request = serde_json::from_str(&line.unwrap()).unwrap();
        let start = Instant::now();
        let result = call(&client, &request)?;
        let ms = start.elapsed().as_secs_f64() * 1000.0;
        println!("{}", json!({ "ms": ms, "result": result }));
    }
    Ok(())
}
