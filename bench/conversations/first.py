"""The five that the rules were built on."""

from tests.support.conversations import tool

CONVERSATIONS = {
    "storefront": (
        [
            (
                "We need a database layer for the orders service. What would you use?",
                tool("Bash", "ls -la src"),
                tool("Read", "package.json"),
                "You're on TypeScript with Postgres, so there are two good candidates:\n\n"
                "| | Prisma | Drizzle |\n|---|---|---|\n| Migrations | built in | drizzle-kit |\n\n"
                "I'd recommend **Prisma**, since its migrations are easier for a team that is new to SQL. "
                "Want me to set it up?",
            ),
            (
                "yes go ahead",
                tool("Bash", "npm install prisma @prisma/client"),
                tool("Write", "prisma/schema.prisma"),
                tool("Write", "src/db.ts"),
                "Done. I added `Order` and `LineItem` models and a shared client in `src/db.ts`.\n\n"
                "Prices are stored as integer cents rather than floats, so totals never drift.",
            ),
            (
                "POST /orders gives a 500 when the cart is empty",
                "Let me look at the handler.",
                tool("Grep", "createOrder"),
                tool("Read", "src/routes/health.ts"),
                tool("Edit", "src/routes/orders.ts"),
                tool("Bash", "npm test", "14 passed"),
                "The handler called `reduce` with no initial value, which throws on an empty array. "
                "It now returns 400 for an empty cart. All 14 tests pass.\n\n"
                "I haven't added pagination to GET /orders yet.",
            ),
        ],
        ["prisma migrations", "integer cents", "reduce initial value"],
        ["ls -la", "health.ts", "createOrder", "Let me look"],
    ),
    "etl": (
        [
            (
                "The nightly import has been duplicating rows since Monday. Can you find out why?",
                tool("Bash", "git log --oneline -20"),
                tool("Read", "etl/config.py"),
                tool("Read", "etl/load.py"),
                "I found it. The retry wrapper re-runs the whole batch after a timeout, but the first attempt has "
                "already committed half of it. Shall I make the load idempotent?",
            ),
            (
                "Yes. And never drop the staging table in prod, finance reads from it.",
                tool("Edit", "etl/load.py"),
                tool("Bash", "pytest tests/test_load.py", "1 failed: no unique constraint", True),
                tool("Write", "migrations/014_unique_invoice.sql"),
                tool("Bash", "pytest tests/test_load.py", "6 passed"),
                "## Summary\n\n- **Fixed** the duplicates: the load now upserts on `invoice_id`\n"
                "- Added a unique index in migration 014\n- Staging is left alone\n\n"
                "The 3,112 existing duplicates still need cleaning up.",
            ),
            (
                "what's in the scripts folder?",
                tool("Bash", "ls scripts"),
                "Three files: backfill.sh, psql.sh, seed.py.",
            ),
        ],
        ["retry whole batch", "upserts invoice_id", "never drop staging"],
        ["git log", "config.py", "ls scripts"],
    ),
    "firmware": (
        [
            (
                "board resets every few minutes when wifi is on, log says brownout? no wait, task watchdog",
                tool("Glob", "main/*.c"),
                tool("Read", "sdkconfig.defaults"),
                tool("Edit", "main/sampler.c"),
                tool("Bash", "idf.py build", "Project build complete."),
                "Root cause: `sampler_task` busy-waits on the ADC flag and starves the idle task on core 0. "
                "I replaced the spin with a task notification from the ISR.",
            ),
            (
                "nice. for the uplink let's use MQTT, not HTTP polling, battery matters more than simplicity",
                tool("Write", "main/uplink.c"),
                tool("Edit", "main/CMakeLists.txt"),
                "The uplink is in `main/uplink.c`. I went with QoS 1 because a lost reading can't be recovered. "
                "It reconnects with back-off.",
            ),
            ("build it", tool("Bash", "idf.py build", "Project build complete."), "It builds cleanly."),
        ],
        ["busy-waits starves", "MQTT polling", "QoS 1"],
        ["sdkconfig", "main/*.c"],
    ),
    "infra": (
        [
            (
                "Terraform state is on my laptop and now there are three of us. Options?",
                tool("Bash", "cat backend.tf"),
                "1. **S3 with native locking**: cheap, and you're already on AWS.\n"
                "2. **Terraform Cloud**: a nicer UI, but another vendor.\n\nWhich do you prefer?",
            ),
            (
                "the first one",
                tool("Edit", "backend.tf"),
                tool("Bash", "terraform init -migrate-state", "Successfully configured the backend"),
                "State now lives in the `acme-tfstate` S3 bucket, with locking and versioning on.",
            ),
            (
                "CI plan step is red: Error acquiring the state lock",
                tool("Read", ".github/CODEOWNERS"),
                tool("Edit", "iam/ci.tf"),
                "That wasn't a stale lock. The CI role was missing `s3:PutObject` on the lock file, so it could "
                "never take one. I granted it for that key only.",
            ),
            (
                "Split main.tf by service while you're there",
                tool("Write", "network.tf"),
                tool("Write", "database.tf"),
                tool("Edit", "main.tf"),
                "Split `main.tf` into `network.tf` and `database.tf`. The plan shows no changes.",
            ),
        ],
        ["S3 locking", "missing s3:PutObject"],
        ["cat backend", "CODEOWNERS"],
    ),
    "mobile": (
        [
            (
                "Add offline drafts to the compose screen.",
                tool("Bash", "find app/src -name '*.kt' | head -50"),
                tool("Read", "app/src/Theme.kt"),
                "Drafts are small, so I'll use DataStore instead of Room and avoid a schema.",
                tool("Write", "app/src/DraftStore.kt"),
                tool("Edit", "app/src/ComposeViewModel.kt"),
                "Drafts are now saved as you type and restored when the screen opens.\n\n"
                "```kotlin\n// always debounce\nflow.debounce(500)\n```",
            ),
            (
                "After rotating the phone the text shows up twice",
                tool("Edit", "app/src/ComposeScreen.kt"),
                "Sorry, that was my mistake. `LaunchedEffect(Unit)` ran again after rotation and appended the "
                "draft a second time. Restoring now happens once, in the view model's `init`.",
            ),
            (
                "Good. We're dropping Android 8, so minSdk is 28 from now on.",
                tool("Edit", "app/build.gradle.kts"),
                tool("Bash", 'git commit -am "Save drafts offline"', "3 files changed"),
                "Updated and committed. Next step: drafts don't keep attachments.",
            ),
        ],
        ["DataStore Room", "LaunchedEffect rotation", "minSdk 28"],
        ["find app", "Theme.kt", "always debounce"],
    ),
}
