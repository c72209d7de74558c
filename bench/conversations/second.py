"""Five more, written once the rules were finished. The rules are not to be fitted to them."""

from tests.support.conversations import tool

CONVERSATIONS = {
    "classifier": (
        [
            (
                "val accuracy is 99% but on the customer's photos it's about 70. what gives",
                tool("Bash", "ls data/train | wc -l"),
                tool("Read", "requirements.txt"),
                tool("Bash", "python scripts/dupes.py", "4,812 near-duplicate pairs across splits"),
                "Your validation set isn't independent. Frames from the same video land on both sides of the "
                "random split, so the model is graded on pictures it has nearly seen.\n\n"
                "Grouping the split by video would give an honest number. It will look much worse.",
            ),
            (
                "ugh. ok do it",
                tool("Edit", "data/split.py"),
                tool("Bash", "python train.py --epochs 5", "val_acc 0.74"),
                "The split now uses `GroupKFold` on `video_id`. Validation accuracy is 74%, close to the field.",
            ),
            (
                "Accuracy hides the rare defects anyway. Macro F1 is the number we report.",
                tool("Edit", "train.py"),
                "Checkpoints are now selected on macro F1.\n\nI left the backbone at ResNet-18: the larger one "
                "misses the 40 ms budget on the Jetson.",
            ),
        ],
        ["GroupKFold video_id", "macro F1", "ResNet-18"],
        ["ls data", "requirements.txt"],
    ),
    "rust-cli": (
        [
            (
                "thread 'main' panicked at src/table.rs:88: byte index 20 is not a char boundary\n\n"
                "a user sent this, their file names are Japanese",
                "I'll look at how cells are truncated.",
                tool("Read", "Cargo.lock"),
                tool("Grep", "fn truncate"),
                tool("Edit", "src/table.rs"),
                tool("Bash", "cargo test", "31 passed"),
                "### What happened\n\n`truncate` sliced the string by bytes, landing in the middle of a multi-byte "
                "character.\n\n### Change\n\nIt measures display width with `unicode-width` and cuts between "
                "graphemes. There's a regression test with CJK names.",
            ),
            (
                "Should config be YAML or TOML?",
                "TOML. Your users already write Cargo.toml, and `serde_yaml` is unmaintained.",
            ),
            (
                "agreed, implement it",
                tool("Write", "src/config.rs"),
                tool("Edit", "src/main.rs"),
                "Settings are read from `~/.config/lsx/config.toml`. Flags override the file, and an unknown key is "
                "an error rather than a warning.",
            ),
        ],
        ["truncate bytes", "TOML", "unknown key error"],
        ["Cargo.lock", "fn truncate"],
    ),
    "clinic": (
        [
            (
                "Patients in Sydney get their appointment reminders a day late.",
                tool("Bash", "tree -L 2"),
                tool("Read", "config/routes.rb"),
                tool("Edit", "app/jobs/reminder_job.rb"),
                tool("Bash", "bundle exec rspec spec/jobs", "9 examples, 0 failures"),
                "`ReminderJob` picked tomorrow's appointments with `Date.today`, which is the server's UTC date. "
                "I changed it to work in each clinic's time zone.",
            ),
            (
                "Legal came back: SMS can't contain the doctor's name or speciality. Only time and address.",
                tool("Edit", "app/views/sms/reminder.text.erb"),
                "I removed the doctor's name and speciality from the SMS template, and added a spec to guard it.",
            ),
            (
                "Is it worth moving to Sidekiq?",
                tool("Bash", "cat Gemfile"),
                "Not at 2,000 jobs a day. It would add Redis to what you have to run.",
            ),
            ("OK we'll stay on GoodJob then", "Sounds right. Nothing to change."),
        ],
        ["Date.today UTC", "SMS doctor's name", "stay GoodJob"],
        ["tree -L", "routes.rb", "cat Gemfile"],
    ),
    "game": (
        [
            (
                "the player sometimes falls through moving platforms, and I want coyote time on jumps",
                tool("Glob", "**/*.gd"),
                tool("Read", "project.godot"),
                tool("Edit", "scenes/platform.gd"),
                tool("Edit", "scenes/player.gd"),
                "Both are in.\n\n**Platforms.** They were moved in `_process`, out of step with physics. They are "
                "`AnimatableBody2D` now and move in `_physics_process`.\n\n"
                "**Coyote time.** You can jump for 0.1 s after leaving a ledge.",
            ),
            (
                "How should saves work?",
                "Three ways:\n\n1. Resources: least code, but a shared save can run scripts\n"
                "2. JSON with a version field: safe and readable\n3. SQLite: too much for this\n\nI lean towards 2.",
            ),
            (
                "2",
                tool("Write", "autoload/save.gd"),
                "Saving and loading are in `autoload/save.gd`, written to a temporary file first.",
            ),
            ("no multiplayer btw, ever. don't design around it", "Understood."),
        ],
        ["platforms _process physics", "JSON version", "no multiplayer"],
        ["*.gd", "project.godot"],
    ),
    "gateway": (
        [
            (
                "p99 went from 80ms to 2s after yesterday's deploy",
                tool("Bash", "kubectl get pods -n edge"),
                tool("Bash", "git diff HEAD~3 --stat"),
                tool("Read", "go.sum"),
                "The profile is all TLS handshakes. Checking how the client is built.",
                tool("Edit", "internal/proxy/client.go"),
                "Commit 4f2a91c started creating a new `http.Transport` per request, so no connection was ever "
                "reused. I hoisted it into the struct. A local load test is back at 75 ms.",
            ),
            (
                "Good. Rate limiting next: per API key, token bucket, in memory is fine since we have sticky sessions",
                tool("Write", "internal/limit/bucket.go"),
                tool("Bash", "go test -race ./...", "WARNING: DATA RACE", True),
                tool("Edit", "internal/limit/bucket.go"),
                tool("Bash", "go test -race ./...", "ok"),
                "Added an in-memory token bucket per API key, answering 429 with `Retry-After`.\n\n"
                "- The race detector caught the sweeper reading the map unlocked; fixed with an `RWMutex`\n"
                "- If a key's plan can't be looked up, I chose to fail open\n\nThe Helm values aren't updated yet.",
            ),
        ],
        ["http.Transport per request", "token bucket memory", "sweeper RWMutex", "fail open"],
        ["kubectl get", "git diff", "go.sum"],
    ),
}
