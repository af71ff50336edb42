# Each target installs the Debian packages that it lacks, and then does its job.

# Flags for `weir serve` (make run) or for bench/compare.py (make bench), or targets (make fuzz).
ARGS ?=
# Flags for every Swift build. CI makes warnings errors with them.
SWIFT_FLAGS ?=
# How long make soak runs, and make fuzz runs each target.
SECONDS ?= 600
IMAGE ?= weir
# The jq that make bench compares pipelines with.
JQ ?= jq

WEIR := .build/release/weir
LIBRARIES := libevent-dev libpcre2-dev libcurl4-openssl-dev libsqlite3-dev libssl-dev \
  libnats-dev zlib1g-dev libmimalloc-dev pkg-config
VENV := .venv/bin
DENO := DENO_NO_UPDATE_CHECK=1 $(VENV)/deno
SWIFT_FILES := Package.swift Plugins Sources Tests

# The steps share one build folder and one package manager.
.NOTPARALLEL:
.PHONY: build run test lint format docs bench fuzz sanitize races soak image swift

build: swift
	@scripts/install-packages $(LIBRARIES)
	swift build -c release --product weir $(SWIFT_FLAGS)

run: build
	$(WEIR) serve --demo $(ARGS)

test: build .venv/test-tools
	@scripts/install-packages curl chromium firefox-esr nginx-light caddy openssl systemd \
	  sqlite3 strace nats-server
	swift test $(SWIFT_FLAGS)
	WEIR=$(WEIR) $(VENV)/pytest -m 'patient or conformance' --numprocesses 3 --dist worksteal
	WEIR=$(WEIR) $(VENV)/pytest -m 'not (patient or conformance)'

lint: swift .venv/lint-tools
	@scripts/install-packages shellcheck node-typescript
	swift format lint --strict --recursive $(SWIFT_FILES)
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	shellcheck .ci/run scripts/embed-files scripts/fuzz scripts/install-packages scripts/list-entries
	$(DENO) lint
	$(DENO) fmt --check
	tsc --project jsconfig.json

format: swift .venv/lint-tools
	swift format --in-place --recursive $(SWIFT_FILES)
	$(VENV)/ruff check --select I --fix
	$(VENV)/ruff format
	$(DENO) fmt

# Rewrites docs/operators.md from the catalogue.
docs: swift
	@scripts/install-packages $(LIBRARIES)
	WEIR_UPDATE_DOCS=1 swift test --filter ReferencePageTests $(SWIFT_FLAGS)

# A goal that is missed fails it, once all have run.
bench: build
	@scripts/install-packages python3 gcc libc6-dev util-linux nginx-light libnginx-mod-nchan jq \
	  binutils nats-server
	@status=0; for each in 'compare.py $(ARGS)' 'pipelines.py --jq $(JQ)' \
	  scaling.py cluster.py memory.py storage.py growth.py; do \
	  echo "== $$each"; python3 bench/$$each --weir $(WEIR) || status=1; \
	done; exit $$status

fuzz: swift
	@scripts/install-packages $(LIBRARIES) python3
	scripts/fuzz $(SECONDS) $(ARGS)

# jq measures its stack by the address of a variable, which must not be moved to the heap. Tests
# drop whole brokers as a crash would, so leaks are left to make soak. Stack frames are far larger.
sanitize: export ASAN_OPTIONS := detect_stack_use_after_return=0:detect_leaks=0
sanitize: swift
	@scripts/install-packages $(LIBRARIES)
	ulimit -s 65536 && swift test --sanitize=address --scratch-path .build/sanitized --disable-xctest

# A race ends the server, which fails the test. The sanitizer's own memory would fail the others.
races: export TSAN_OPTIONS := halt_on_error=1
races: swift .venv/test-tools
	@scripts/install-packages $(LIBRARIES) curl sqlite3 nats-server
	swift build --sanitize=thread --scratch-path .build/races --product weir -Xswiftc -O
	WEIR=.build/races/debug/weir $(VENV)/pytest -k 'not memory' \
	  $(patsubst %,Tests/Acceptance/test_%.py,cluster crashes durable effects flow pipelines resume subjects)

soak: build
	python3 bench/soak.py --weir $(WEIR) --seconds $(SECONDS)

image:
	docker build --tag $(IMAGE) .

swift:
	@command -v swift >/dev/null || \
	  { echo 'Weir needs Swift 6.3 on the PATH: see https://www.swift.org/install' >&2; exit 1; }

$(VENV)/pip:
	@scripts/install-packages python3-venv
	python3 -m venv .venv

.venv/%-tools: scripts/%-requirements.txt | $(VENV)/pip
	$(VENV)/pip install --quiet --requirement $<
	@touch $@
