use super::*;
use crate::Client;

/// A client whose process runs this script.
fn stand_in(script: &str) -> Client {
    let mut node = Command::new("node");
    node.args(["-e", script]);
    Client { bridge: Bridge::start(node).unwrap() }
}

fn exit_code_after_drop(client: Client) -> Option<i32> {
    let bridge = Arc::clone(&client.bridge);
    drop(client);
    let status = lock(&bridge.child).try_wait().unwrap();
    status.expect("the process has gone").code()
}

#[test]
fn dropping_a_client_lets_its_process_finish() {
    let client = stand_in("process.stdin.on('data', () => console.log('{\"id\":1}')).on('end', () => process.exit(7))");
    client.disconnect().unwrap();
    assert_eq!(exit_code_after_drop(client), Some(7));
}

#[test]
fn a_bridge_that_stops_reading_holds_neither_close_nor_the_call() {
    let client = stand_in("setTimeout(() => {}, 60000)");
    thread::scope(|scope| {
        let call = scope.spawn(|| client.say(&"x".repeat(1 << 20)));
        while client.bridge.while_open(|open| open.pending.is_empty()).unwrap() {
            thread::yield_now();
        }
        client.close();
        assert_eq!(call.join().unwrap().unwrap_err().code, ErrorCode::BridgeClosed);
    });
    assert_ne!(exit_code_after_drop(client), Some(0));
}

#[test]
fn a_dying_bridge_fails_its_calls_with_the_end_of_its_stderr() {
    let client = stand_in(
        "process.stdin.once('data', () => {
            process.stdout.write('{\"id\":1,\"res');
            process.stderr.write('x'.repeat(1e5) + 'last words', () => process.exit(3));
        })",
    );
    for _ in 0..2 {
        let Error { code, message, .. } = client.status().unwrap_err();
        assert_eq!(code, ErrorCode::BridgeClosed);
        assert!(message.contains(": 3)") && message.ends_with("last words") && message.len() < 3000, "{message}");
    }
}

#[test]
fn lines_are_bounded_both_ways() {
    let client = stand_in("process.stdin.once('data', () => process.stdout.write('x'.repeat(33 << 20)))");
    assert_eq!(client.say(&"x".repeat(MAX_LINE_BYTES)).unwrap_err().code, ErrorCode::LimitExceeded);
    assert!(client.status().unwrap_err().message.contains("too long"));
}

#[test]
fn a_subscriber_that_falls_behind_is_disconnected_and_holds_up_no_call() {
    let client = stand_in(
        r#"process.stdin.on('data', () =>
            console.log('{"notice":{"kind":"change","revision":""}}\n'.repeat(2000) + '{"id":1}'))"#,
    );
    assert_eq!(client.subscribe().unwrap().iter().count(), NOTICE_BUFFER);
}
