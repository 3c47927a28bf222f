package crabrix

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestARoomKeepsItsSettingsAndItsCreatorCanReturn(t *testing.T) {
	defer guard(t)
	ada := newClient(t, "Ada")
	room := must(ada.Create(ctx, CreateOptions{
		Name: "Demo", Files: map[string]string{"a.rs": "a\r\n", "b.rs": ""},
		EntryFile: "b.rs", Edition: Edition2024, Lifetime: 5 * time.Minute,
	}))
	equal(t, []any{room.EntryFile, room.Edition, room.Reach}, []any{"b.rs", Edition2024, ReachThisMachine})
	equal(t, room.Normalized, []string{"a.rs"})
	equal(t, time.Until(room.ExpiresAt) <= 6*time.Minute, true)
	view := must(ada.Share(ctx, ModeView))
	check(ada.Disconnect(ctx))
	refused(t, errorOf(ada.Status(ctx, StatusOptions{})), NotConnected)

	equal(t, must(ada.Connect(ctx, view.Link)).Mode, ModeView)
	refused(t, errorOf(ada.Apply(ctx, ApplyOptions{ExpectedRevision: room.Revision, Name: "Mine"})), ReadOnly)
	equal(t, must(ada.ConnectAsCreator(ctx, room.Link, room.CreatorKey)).CanEndRoom, true)
	equal(t, must(ada.Share(ctx, "")).Link, room.Link)
	check(ada.EndRoom(ctx))
	equal(t, must(ada.Snapshot(ctx, SnapshotOptions{})).Ended, true)
}

func TestChangesMeanWhatTheySayWhenTheirTextIsEmpty(t *testing.T) {
	defer guard(t)
	ada, room := newRoom(t, "a\nb\nb\n")
	first := must(ada.Apply(ctx, ApplyOptions{ExpectedRevision: room.Revision, Changes: []Change{
		Edit("main.rs", Replacement{Old: "a", New: ""}, Replacement{Old: "b", New: "😀\u2028\ufffd", All: true}),
		Write("empty.rs", ""),
		Write("old.rs", "old"),
	}}))
	must(ada.Apply(ctx, ApplyOptions{ExpectedRevision: first.Revision, Changes: []Change{Move("old.rs", "via.rs"), Move("via.rs", "old.rs"), Delete("old.rs")}}))
	refused(t, errorOf(ada.Apply(ctx, ApplyOptions{
		ExpectedRevision: first.Revision, Merge: true, Changes: []Change{Edit("main.rs")},
	})), InvalidArgument)

	snapshot := must(ada.Snapshot(ctx, SnapshotOptions{IncludeRecoveryText: true}))
	equal(t, snapshot.Document.Files, map[string]string{"main.rs": "\n😀\u2028\ufffd\n😀\u2028\ufffd\n", "empty.rs": ""})
	equal(t, snapshot.Recovery[0].Text, "old")
	equal(t, must(ada.Read(ctx, ID(snapshot.Recovery[0].ID))).Text, "old")
	equal(t, must(ada.ReadLines(ctx, Path("main.rs"), LineRange{StartLine: 2, LineCount: 1})).Text, "😀\u2028\ufffd\n")
	equal(t, must(ada.SelectMatch(ctx, "main.rs", "😀")).Selection, Selection{"Ada", "main.rs", 1, 3})
	equal(t, must(ada.Select(ctx, "main.rs", 0, 0, snapshot.Revision)).Head, 0)
}

func TestTextThatIsNotUTF8IsRefusedRatherThanAltered(t *testing.T) {
	defer guard(t)
	ada, room := newRoom(t, "")
	latin1 := ApplyOptions{ExpectedRevision: room.Revision, Changes: []Change{Write("main.rs", "caf\xe9")}}
	refused(t, errorOf(ada.Apply(ctx, latin1)), InvalidArgument)
	refused(t, errorOf(ada.Create(ctx, CreateOptions{Name: "x", Files: map[string]string{"\xff.rs": ""}})), InvalidArgument)
	equal(t, must(ada.Status(ctx, StatusOptions{})).Revision, room.Revision)
}

func TestEveryKindOfOperationApplies(t *testing.T) {
	defer guard(t)
	ada, _ := newRoom(t, "main")
	apply := func(id string, operations ...Operation) *Snapshot {
		must(ada.ApplyOperations(ctx, must(ada.PlanChanges(ctx, operations...)), ApplyOperationsOptions{OperationID: id}))
		return must(ada.Snapshot(ctx, SnapshotOptions{}))
	}
	apply("1", OpCreate("a/x.rs", "x"), OpCopy(Path("main.rs"), "b/y.rs"), OpCreate("z.rs", "z"))
	deleted := apply("2",
		OpWrite(Path("main.rs"), ""), OpMove(Path("main.rs"), "lib.rs"), OpMoveFolder("a", "c"), OpDeleteFolder("b"),
		OpDelete(Path("z.rs")), OpSetEntry(Path("c/x.rs")), OpSetEdition(Edition2024), OpSetName("New"))
	ids := map[string]string{}
	for _, row := range deleted.Recovery {
		ids[row.Path] = row.ID
	}
	last := apply("3", OpRestore(ids["z.rs"], ""), OpPurge(ids["b/y.rs"]))
	equal(t, last.Document, Document{"New", "c/x.rs", Edition2024, map[string]string{"lib.rs": "", "c/x.rs": "x", "z.rs": "z"}})
	equal(t, len(last.Recovery), 0)
}

func TestNoticesFollowTheRoomToItsEnd(t *testing.T) {
	defer guard(t)
	ada, room := newRoom(t, "")
	bo := newClient(t, "Bo")
	notices := must(bo.Subscribe(ctx))
	next := func(kind NoticeKind) Notice { return nextNotice(notices, kind) }
	must(bo.Connect(ctx, room.Link))
	equal(t, next(NoticeConnection).Connected, true)
	applied := must(ada.Apply(ctx, ApplyOptions{ExpectedRevision: room.Revision, Name: "New"}))
	equal(t, next(NoticeChange).Revision, applied.Revision)
	check(ada.Say(ctx, "hello"))
	equal(t, next(NoticeMessage).Text, "hello")
	must(ada.Select(ctx, "main.rs", 0, 0, applied.Revision))
	equal(t, len(next(NoticePresence).Participants), 2)
	check(ada.EndRoom(ctx))
	equal(t, errors.Is(next(NoticeEnded).Error, RoomExpired), true)
	bo.Close()
	for range notices {
	}
}

func TestAJobCanBeDebuggedPagedAndStopped(t *testing.T) {
	defer guard(t)
	ada, _ := newRoom(t, "fn main() {\n    let n = 6;\n    let m = n * 7;\n    println!(\"{m}\");\n    loop {}\n}\n")
	equal(t, must(ada.RuntimeClients(ctx)).Clients[0].Fingerprint, Self)
	equal(t, must(ada.RequestRuntime(ctx, Self, []RuntimeOperation{Debug}, 0)).State, RequestGranted)
	start := StartOptions{Target: Self, Operation: Debug, SourceRevision: Latest, Breakpoints: []Location{{"main.rs", 3}}}
	job := must(ada.Start(ctx, start))
	equal(t, job.State.AtRest(), false)
	equal(t, must(ada.Wait(ctx, job.Job)).Locals, []Local{{"n", "i32", "6"}})
	equal(t, must(ada.Step(ctx, job.Job, StepOver, MaxWait)).Location, &Location{"main.rs", 4})
	must(ada.SetBreakpoints(ctx, job.Job))
	must(ada.Continue(ctx, job.Job, 0))
	equal(t, must(ada.Page(ctx, job.Job, PartStdout, PageOptions{Wait: MaxWait})).Text, "42\n")
	must(ada.Stop(ctx, job.Job))
	equal(t, must(ada.Wait(ctx, job.Job)).Outcome, OutcomeStopped)
}

func TestSearchesAndGlobsNarrowAProject(t *testing.T) {
	defer guard(t)
	ada := newClient(t, "Ada")
	files := map[string]string{"main.rs": "// a\nfn main() {}\n", "notes/a.md": "Main\n"}
	must(ada.Create(ctx, CreateOptions{Name: "Demo", Files: files}))
	equal(t, len(must(ada.Search(ctx, "main", SearchOptions{})).Matches), 2)
	found := must(ada.Search(ctx, `^fn \w+`, SearchOptions{Regex: true, Glob: "*.rs", Context: 1})).Matches[0]
	equal(t, []any{found.Path, found.Line, found.Before}, []any{"main.rs", 2, []string{"// a"}})
	equal(t, len(must(ada.Status(ctx, StatusOptions{Glob: "notes/**"})).Files), 1)
	equal(t, must(ada.Snapshot(ctx, SnapshotOptions{Glob: "notes/**"})).Document.Files, map[string]string{"notes/a.md": "Main\n"})
}

func TestAJobTakesInputAndReportsItsTests(t *testing.T) {
	defer guard(t)
	ada, _ := newRoom(t, `fn main() { for line in std::io::stdin().lines() { println!("{}!", line.unwrap()); } }
#[test] fn good() {}
#[test] #[ignore] fn bad() { panic!("no") }
`)
	job := must(ada.Start(ctx, StartOptions{Target: Self, Operation: Run, SourceRevision: Latest, Interactive: true})).Job
	must(ada.Input(ctx, job, "hi\n", 0))
	must(ada.CloseInput(ctx, job))
	equal(t, must(ada.Wait(ctx, job)).Stdout, "hi!\n")

	start := StartOptions{Target: Self, Operation: Test, SourceRevision: Latest, Filter: "bad", IncludeIgnored: true}
	tests := must(ada.Wait(ctx, must(ada.Start(ctx, start)).Job)).Tests
	equal(t, []any{tests.Passed, tests.Failures[0].Name, tests.Failures[0].Line}, []any{0, "bad", 3})
}

func TestATunnelThatFailsGivesItsLastWords(t *testing.T) {
	defer guard(t)
	ada := must(New(ctx, Options{Relay: relayURL, Tunnel: "echo no way; exit 1", Prefetch: Bool(false)}))
	defer ada.Close()
	refusal := refused(t, errorOf(ada.Create(ctx, CreateOptions{Name: "Demo"})), RelayUnavailable)
	equal(t, strings.HasSuffix(refusal.Message, "no way"), true)
}

func TestTheCreatorDecidesWhoIsInAndAViewerCanAsk(t *testing.T) {
	defer guard(t)
	ada, room := newRoom(t, "")
	notices := must(ada.Subscribe(ctx))
	bo := newClient(t, "Bo")
	equal(t, must(bo.ConnectWith(ctx, room.Link, ConnectOptions{ReadOnly: true})).Mode, ModeView)
	check(bo.Ask(ctx, "Why?"))
	equal(t, nextNotice(notices, NoticeQuestion).Text, "Why?")
	refused(t, bo.Lock(ctx, true), AccessDenied)
	for _, participant := range must(ada.Status(ctx, StatusOptions{})).Participants {
		if !participant.Self {
			check(ada.Remove(ctx, participant.ID))
		}
	}
	equal(t, nextNotice(notices, NoticeLock).Locked, true)
	refused(t, errorOf(bo.Connect(ctx, must(ada.Share(ctx, ModeView)).Link)), AccessDenied)
	check(ada.Lock(ctx, false))
	equal(t, must(bo.Connect(ctx, room.Link)).Locked, false)
}

func TestAFolderFollowsItsRoomAndHoldsWhatCouldRun(t *testing.T) {
	defer guard(t)
	folder := t.TempDir()
	check(os.WriteFile(filepath.Join(folder, "main.rs"), []byte("fn main() {}\n"), 0o644))
	ada, bo := newClient(t, "Ada"), newClient(t, "Bo")
	notices := must(ada.Subscribe(ctx))
	status := must(bo.Connect(ctx, must(ada.Create(ctx, CreateOptions{Folder: folder})).Link))
	changes := []Change{Write("main.rs", "// Bo\n"), Write("Makefile", "all:\n")}
	must(bo.Apply(ctx, ApplyOptions{ExpectedRevision: status.Revision, Changes: changes}))
	equal(t, nextNotice(notices, NoticeFolder).Folder.Paths, []string{"main.rs"})
	check(ada.SyncFolder(ctx))
	equal(t, must(ada.Status(ctx, StatusOptions{})).Folder.Held[0].Path, "Makefile")
	equal(t, must(ada.AcceptHeld(ctx, must(ada.HeldFiles(ctx))[0])).Done, true)
	equal(t, string(must(os.ReadFile(filepath.Join(folder, "Makefile")))), "all:\n")
}

func nextNotice(notices <-chan Notice, kind NoticeKind) Notice {
	for notice := range notices {
		if notice.Kind == kind {
			return notice
		}
	}
	panic("no notice of kind " + kind)
}
