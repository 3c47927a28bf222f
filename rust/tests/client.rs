//! The client against a real relay.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use crabrix::*;

struct Relay {
    process: Child,
    url: String,
}

impl Relay {
    fn start() -> Self {
        let mut process = command().unwrap().args(["relay", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { process, url: line.split_whitespace().find(|word| word.starts_with("http")).unwrap().into() }
    }

    fn client(&self, name: &str) -> Client {
        Client::builder().name(name).relay(&self.url).allow_run(true).spawn().unwrap()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

fn room_with(source: &str) -> Result<(Relay, Client, Created)> {
    let relay = Relay::start();
    let ada = relay.client("Ada");
    let room = ada.create(NewRoom::new("Demo").file("main.rs", source))?;
    Ok((relay, ada, room))
}

fn files<const N: usize>(pairs: [(&str, &str); N]) -> BTreeMap<String, String> {
    pairs.map(|(path, text)| (path.into(), text.into())).into()
}

#[test]
fn a_room_keeps_its_settings_and_its_creator_can_return() -> Result<()> {
    let relay = Relay::start();
    let ada = relay.client("Ada");
    let new = NewRoom::new("Demo").files([("a.rs", "a\r\n"), ("b.rs", "")]).entry_file("b.rs").edition(Edition::E2024);
    assert!(ada.create(new.clone().lifetime(Duration::from_secs(1))).is_err());
    let room = ada.create(new.lifetime(Duration::from_secs(300)))?;
    assert_eq!((room.status.entry_file.as_deref(), room.status.edition), (Some("b.rs"), Edition::E2024));
    assert_eq!((room.reach, room.normalized), (Reach::ThisMachine, vec!["a.rs".into()]));
    let view = ada.share(Mode::View)?;
    ada.disconnect()?;
    assert!(ada.status().unwrap_err().to_string().starts_with("NOT_CONNECTED: "));

    assert_eq!(ada.connect(&view.link)?.mode, Mode::View);
    assert_eq!(ada.apply(Changes::at(room.status.revision).name("Mine")).unwrap_err().code, ErrorCode::ReadOnly);
    assert!(ada.connect_as_creator(&room.link, &room.creator_key)?.can_end_room);
    assert_eq!(ada.share(None)?.link, room.link);
    ada.end_room()?;
    assert!(ada.snapshot()?.ended);
    Ok(())
}

#[test]
fn changes_mean_what_they_say_when_their_text_is_empty() -> Result<()> {
    let (_relay, ada, room) = room_with("a\nb\nb\n")?;
    let edits = Changes::at(room.status.revision).replace("main.rs", "a", "").replace_all("main.rs", "b", "😀\u{2028}");
    let first = ada.apply(edits.write("empty.rs", "").write("old.rs", "old"))?;
    let there_and_back = Changes::at(first.revision).rename("old.rs", "via.rs").rename("via.rs", "old.rs");
    ada.apply(there_and_back.delete("old.rs").entry_file("empty.rs").edition(Edition::E2024))?;

    let Snapshot { document, recovery, revision, .. } = ada.snapshot_with_recovery_text()?;
    assert_eq!(document.files, files([("main.rs", "\n😀\u{2028}\n😀\u{2028}\n"), ("empty.rs", "")]));
    assert_eq!((document.entry_file.as_deref(), document.edition), (Some("empty.rs"), Edition::E2024));
    assert_eq!(recovery[0].text.as_deref(), Some("old"));
    assert_eq!(ada.read(FileRef::Id(recovery[0].file.id.clone()))?.text, "old");
    assert_eq!(ada.read_lines("main.rs", 2, 1)?.text, "😀\u{2028}\n");
    assert_eq!(ada.select_match("main.rs", "😀")?.selection.head, 3);
    assert_eq!(ada.select("main.rs", 0, 0, &revision)?.selection.head, 0);
    Ok(())
}

#[test]
fn every_kind_of_operation_applies() -> Result<()> {
    use Operation::*;
    let (_relay, ada, _) = room_with("main")?;
    let apply = |id, operations: Vec<Operation>| {
        ada.apply_operations(&ada.plan_changes(operations)?.merge().message(id), id)?;
        ada.snapshot()
    };
    let create = |path: &str| Create { path: path.into(), text: "x".into() };
    apply("1", vec![create("a/x.rs"), create("z.rs"), Copy { file: "main.rs".into(), path: "b/y.rs".into() }])?;
    let second = vec![
        Write { file: "main.rs".into(), text: String::new() },
        Move { file: "main.rs".into(), path: "lib.rs".into() },
        MoveFolder { from: "a".into(), to: "c".into() },
        DeleteFolder { path: "b".into() },
        Delete { file: "z.rs".into() },
        SetEntry { file: "c/x.rs".into() },
        SetEdition { edition: Edition::E2024 },
        SetName { name: "New".into() },
    ];
    let deleted = apply("2", second)?.recovery;
    let id = |path| deleted.iter().find(|row| row.file.path == path).unwrap().file.id.clone();
    let Snapshot { document, recovery, .. } =
        apply("3", vec![Restore { id: id("z.rs"), path: None }, Purge { id: id("b/y.rs") }])?;
    assert_eq!(document.files, files([("lib.rs", ""), ("c/x.rs", "x"), ("z.rs", "x")]));
    assert_eq!((&*document.name, document.entry_file.as_deref()), ("New", Some("c/x.rs")));
    assert_eq!((document.edition, recovery), (Edition::E2024, vec![]));
    Ok(())
}

#[test]
fn a_waiting_call_blocks_no_other_and_close_ends_it() -> Result<()> {
    let (_relay, ada, Created { status, .. }) = room_with("")?;
    let (ada, revision) = (&ada, &status.revision);
    thread::scope(|scope| {
        let waiting = scope.spawn(|| ada.status_since(Since::cursor(&status.cursor).wait(MAX_WAIT)));
        let writers = ["a.rs", "b.rs", "c.rs", "d.rs"]
            .map(|path| (path, scope.spawn(move || ada.apply(Changes::at(revision).write(path, path).merge()))));
        for (path, writer) in writers {
            assert_eq!(writer.join().unwrap()?.files[0].path, path);
        }
        assert!(!waiting.is_finished());
        ada.close();
        assert_eq!(waiting.join().unwrap().unwrap_err().code, ErrorCode::BridgeClosed);
        assert_eq!(ada.status().unwrap_err().code, ErrorCode::BridgeClosed);
        Ok(())
    })
}

#[test]
fn notices_follow_the_room_to_its_end() -> Result<()> {
    let (relay, ada, room) = room_with("")?;
    let bo = relay.client("Bo");
    let notices = bo.subscribe()?;
    let expect = |is_it: &dyn Fn(Notice) -> bool| while !is_it(notices.recv_timeout(MAX_WAIT).unwrap()) {};
    bo.connect(&room.link)?;
    expect(&|notice| notice == Notice::Connection { connected: true, error: None });
    let revision = ada.apply(Changes::at(room.status.revision).name("New"))?.revision;
    expect(&|notice| notice == Notice::Change { revision: revision.clone() });
    ada.say("hello")?;
    expect(&|notice| matches!(notice, Notice::Message { text, .. } if text == "hello"));
    ada.select("main.rs", 0, 0, &revision)?;
    expect(&|notice| matches!(notice, Notice::Presence { selections, .. } if selections.len() == 1));
    ada.end_room()?;
    expect(&|notice| matches!(notice, Notice::Ended { error } if error.code == ErrorCode::RoomExpired));
    Ok(())
}

#[test]
fn a_job_can_be_debugged_paged_and_stopped() -> Result<()> {
    let source = "fn main() {\n    let n = 6;\n    let m = n * 7;\n    println!(\"{m}\");\n    loop {}\n}\n";
    let (_relay, ada, _) = room_with(source)?;
    assert_eq!(ada.runtime_clients()?.clients[0].fingerprint, SELF);
    assert_eq!(ada.request_runtime(SELF, &[RuntimeOperation::Debug], Duration::ZERO)?.state, RequestState::Granted);
    let JobStatus { job, state, .. } =
        ada.start(NewJob::new(SELF, RuntimeOperation::Debug, LATEST).breakpoint("main.rs", 3))?;
    assert!(!state.is_at_rest());
    let Local { name, type_name, value, .. } = &ada.wait(&job)?.locals[0];
    assert_eq!([name, type_name, value], ["n", "i32", "6"]);
    assert_eq!(ada.step(&job, StepMode::Over, MAX_WAIT)?.frames[0].location.line, 4);
    ada.set_breakpoints(&job, &[])?;
    ada.resume(&job, Duration::ZERO)?;
    assert_eq!(ada.page(&job, Part::Stdout, 0, MAX_WAIT)?.text, "42\n");
    ada.stop(&job)?;
    assert_eq!(ada.wait(&job)?.outcome, Some(Outcome::Stopped));
    Ok(())
}

#[test]
fn searches_and_globs_narrow_a_project() -> Result<()> {
    let (_relay, ada, room) = room_with("// a\nfn main() {}\n")?;
    ada.apply(Changes::at(room.status.revision).write("notes/a.md", "Main\n"))?;
    assert_eq!(ada.search("main", SearchOptions::new())?.matches.len(), 2);
    let found = &ada.search(r"^fn \w+", SearchOptions::new().regex().glob("*.rs").context(1))?.matches[0];
    assert_eq!((&*found.path, found.line, &*found.before[0]), ("main.rs", 2, "// a"));
    assert_eq!(ada.status_matching("notes/**")?.files.len(), 1);
    let snapshot = ada.snapshot_with(SnapshotOptions::new().glob("notes/**"))?;
    assert_eq!(snapshot.document.files, files([("notes/a.md", "Main\n")]));
    Ok(())
}

#[test]
fn a_job_takes_input_and_reports_its_tests() -> Result<()> {
    let (_relay, ada, _) = room_with(
        r#"fn main() { for line in std::io::stdin().lines() { println!("{}!", line.unwrap()); } }
#[test] fn good() {}
#[test] #[ignore] fn bad() { panic!("no") }
"#,
    )?;
    let job = ada.start(NewJob::new(SELF, RuntimeOperation::Run, LATEST).interactive())?.job;
    ada.input(&job, "hi\n", Duration::ZERO)?;
    ada.close_input(&job)?;
    assert_eq!(ada.wait(&job)?.stdout, "hi!\n");

    let job = ada.start(NewJob::new(SELF, RuntimeOperation::Test, LATEST).filter("bad").include_ignored())?.job;
    let tests = ada.wait(&job)?.tests.unwrap();
    assert_eq!((tests.passed, &*tests.failures[0].name, tests.failures[0].line), (0, "bad", Some(3)));
    Ok(())
}

#[test]
fn a_tunnel_that_fails_gives_its_last_words() -> Result<()> {
    let relay = Relay::start();
    let ada = Client::builder().relay(&relay.url).tunnel("echo no way; exit 1").prefetch(false).spawn()?;
    assert!(ada.create(NewRoom::new("Demo")).unwrap_err().message.ends_with("no way"));
    Ok(())
}

#[test]
fn the_creator_decides_who_is_in_and_a_viewer_can_ask() -> Result<()> {
    let (relay, ada, room) = room_with("")?;
    let (notices, bo) = (ada.subscribe()?, relay.client("Bo"));
    assert_eq!(bo.connect_with(&room.link, ConnectOptions::new().read_only())?.mode, Mode::View);
    bo.ask("Why?")?;
    assert!(notices.iter().any(|notice| matches!(notice, Notice::Question { text, .. } if text == "Why?")));
    assert_eq!(bo.lock(true).unwrap_err().code, ErrorCode::AccessDenied);
    ada.remove(&ada.status()?.participants.iter().find(|participant| !participant.is_self).unwrap().id)?;
    assert!(notices.iter().any(|notice| notice == Notice::Lock { locked: true }));
    assert_eq!(bo.connect(&ada.share(Mode::View)?.link).unwrap_err().code, ErrorCode::AccessDenied);
    ada.lock(false)?;
    assert!(!bo.connect(&room.link)?.locked);
    Ok(())
}

#[test]
fn a_folder_follows_its_room_and_holds_what_could_run() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::temp_dir().join(format!("crabrix-folder-{}", std::process::id()));
    fs::create_dir(&folder)?;
    fs::write(folder.join("main.rs"), "fn main() {}\n")?;
    let relay = Relay::start();
    let (ada, bo) = (relay.client("Ada"), relay.client("Bo"));
    let notices = ada.subscribe()?;
    let status = bo.connect(&ada.create(NewRoom::from_folder(folder.to_str().unwrap()))?.link)?;
    bo.apply(Changes::at(status.revision).write("main.rs", "// Bo\n").write("Makefile", "all:\n"))?;
    assert!(notices.iter().any(|notice| matches!(notice, Notice::Folder { folder } if folder.paths == ["main.rs"])));
    ada.sync_folder()?;
    assert_eq!(ada.status()?.folder.unwrap().held[0].path, "Makefile");
    assert!(ada.accept_held(&ada.held_files()?[0])?.done);
    assert_eq!(fs::read_to_string(folder.join("Makefile"))?, "all:\n");
    drop(ada);
    Ok(fs::remove_dir_all(folder)?)
}
