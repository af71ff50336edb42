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
# Where make install puts Weir. DESTDIR goes before each path, for those who build packages.
PREFIX ?= /usr/local
DESTDIR ?=
# Where make package writes the .deb.
PACKAGE_DIR ?= .build

WEIR := .build/release/weir
UNIT := $(PREFIX)/lib/systemd/system/weir.service
LIBRARIES := libevent-dev libpcre2-dev libcurl4-openssl-dev libsqlite3-dev libssl-dev \
  libnats-dev libnghttp2-dev libmimalloc-dev zlib1g-dev pkg-config
PACKAGE_TOOLS := dpkg-dev binutils
VENV := .venv/bin
DENO := DENO_NO_UPDATE_CHECK=1 $(VENV)/deno
SWIFT_FILES := Package.swift Plugins Sources Tests

# The steps share one build folder and one package manager.
.NOTPARALLEL:
.PHONY: build run install package test lint format docs bench fuzz sanitize races soak image \
  libraries swift

build: swift libraries
	swift build -c release --product weir $(SWIFT_FLAGS)

# This builds only if a source is newer, so that `sudo make install` needs no Swift on root's PATH.
$(WEIR): Package.swift $(shell find Plugins Public Sources -type f 2>/dev/null)
	$(MAKE) build
	@touch $@

run: build
	$(WEIR) serve --demo $(ARGS)

install: $(WEIR)
	install -D --mode 755 $(WEIR) "$(DESTDIR)$(PREFIX)/bin/weir"
	install -D --mode 644 packaging/weir.service.in "$(DESTDIR)$(UNIT)"
	sed --in-place 's|@PREFIX@|$(PREFIX)|' "$(DESTDIR)$(UNIT)"

package: $(WEIR)
	@scripts/install-packages $(PACKAGE_TOOLS)
	scripts/build-package $(WEIR) "$(PACKAGE_DIR)"

test: swift libraries .venv/test-tools
	@scripts/install-packages curl chromium firefox-esr nginx-light caddy openssl systemd \
	  jq sqlite3 strace nats-server $(PACKAGE_TOOLS)
	scripts/find-nats-server
	scripts/run-tests $(SWIFT_FLAGS)

lint: swift .venv/lint-tools
	@scripts/install-packages shellcheck node-typescript
	swift format lint --strict --recursive $(SWIFT_FILES)
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	shellcheck .ci/run $(filter-out %.txt,$(wildcard scripts/*)) \
	  $(addprefix packaging/debian/,postinst prerm postrm)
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
bench: build .venv/bench-tools
	@scripts/install-packages python3 gcc libc6-dev util-linux nginx-light libnginx-mod-nchan jq \
	  binutils nats-server redis-server nghttp2-client openssl
	@status=0; for each in 'compare.py $(ARGS)' 'pipelines.py --jq $(JQ)' \
	  scaling.py cluster.py memory.py storage.py growth.py isolation.py totals.py windows.py \
	  groups.py edge.py; do \
	  echo "== $$each"; $(VENV)/python bench/$$each --weir $(WEIR) || status=1; \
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
	  $(patsubst %,Tests/Acceptance/test_%.py,cluster crashes durable effects flow pipelines resume subjects tls users)

soak: build
	python3 bench/soak.py --weir $(WEIR) --seconds $(SECONDS)

image:
	docker build --tag $(IMAGE) .

libraries:
	@scripts/install-packages $(LIBRARIES)

swift:
	@command -v swift >/dev/null || \
	  { echo 'Weir needs Swift 6.3 on the PATH: see https://www.swift.org/install' >&2; exit 1; }

$(VENV)/pip:
	@scripts/install-packages python3-venv
	python3 -m venv .venv

.venv/%-tools: scripts/%-requirements.txt | $(VENV)/pip
	$(VENV)/pip install --quiet --requirement $<
	@touch $@
