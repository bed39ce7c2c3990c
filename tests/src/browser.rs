//! Drives headless Chromium through its DevTools pipe.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempDir;

const OPTIONS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                       --disable-component-update --disable-sync --remote-debugging-pipe --window-size=1500,1000";

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    /// What the page did unasked: its requests, dialogs and exceptions.
    pub events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    /// Opens a page in the `chromium` on the path, and waits until it is drawn.
    pub fn open(page: &Path) -> Self {
        let (profile, mut command) = (tempfile::tempdir().unwrap(), Command::new("sh"));
        command
            .args(["-c", r#"exec timeout 300 chromium "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "sh"])
            .args(OPTIONS.split_whitespace());
        // Chromium does not start as root with its sandbox.
        command.args((profile.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut it = Self { child, answers, session: Value::Null, calls: 0, events: Vec::new(), _profile: profile };
        let target = it.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        it.session =
            it.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))["sessionId"].take();
        ["Network", "Page", "Runtime"]
            .into_iter()
            .for_each(|domain| _ = it.call(&format!("{domain}.enable"), json!({})));
        it.call("Page.navigate", json!({ "url": format!("file://{}", page.canonicalize().unwrap().display()) }));
        while it.events.iter().all(|it| it["method"] != "Page.loadEventFired") {
            it.receive();
        }
        it.until("document.documentElement.dataset.drawn");
        it
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.answers.read_until(0, &mut bytes).unwrap();
        let message: Value =
            serde_json::from_slice(bytes.strip_suffix(&[0]).expect("chromium is not installed, or ended")).unwrap();
        self.events.extend(message.get("method").map(|_| message.clone()));
        message
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut message = json!({ "id": self.calls, "method": method, "params": parameters });
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        self.child.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
        loop {
            let mut answer = self.receive();
            if answer["id"] == self.calls {
                assert!(answer["error"].is_null(), "{method}: {answer}");
                return answer["result"].take();
            }
        }
    }

    /// The value of an expression in the page.
    #[track_caller]
    pub fn value(&mut self, expression: &str) -> Value {
        let mut answer = self
            .call("Runtime.evaluate", json!({ "expression": expression, "awaitPromise": true, "returnByValue": true }));
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// Waits for an expression to hold, for a minute at most.
    #[track_caller]
    pub fn until(&mut self, condition: &str) {
        let holds = self.value(&format!(
            "(async () => {{ for (let left = 6000; left && !({condition}); left--) await new Promise(it => setTimeout(it, 10)); return !!({condition}) }})()"
        ));
        assert!(
            holds == true,
            "never {condition}; the page says {}",
            self.value("document.body.innerText.slice(0, 2000)")
        );
    }

    /// Does something with the mouse at a point, which an expression gives as `[x, y]`.
    pub fn mouse(&mut self, kind: &str, point: &str, mut more: Value) {
        let point = self.value(point);
        (more["type"], more["x"], more["y"]) = (kind.into(), point[0].clone(), point[1].clone());
        self.call("Input.dispatchMouseEvent", more);
    }

    pub fn click_at(&mut self, point: &str) {
        let point = self.value(point).to_string();
        ["mousePressed", "mouseReleased"]
            .into_iter()
            .for_each(|it| self.mouse(it, &point, json!({ "button": "left", "clickCount": 1 })));
    }

    /// Clicks the first element of a selector that has these words.
    pub fn click(&mut self, selector: &str, words: &str) {
        self.click_at(&format!(
            "{{ const it = [...document.querySelectorAll({selector:?})].find(it => it.textContent.includes({words:?})); \
                const box = it.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }}"
        ));
    }

    /// Presses keys, which are separated by spaces.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            self.call(
                "Input.dispatchKeyEvent",
                json!({ "type": "keyDown", "key": key, "text": if key.len() == 1 { key } else { "" } }),
            );
            self.call("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": key }));
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends when its pipe does.
        drop(self.child.stdin.take());
        _ = self.child.wait();
    }
}
