# make install PREFIX=DIR puts a relocatable tree in DIR. make dist packs one into target/dist.

PREFIX ?= /usr/local
PROFILE ?= release
CARGO ?= cargo
CARGO_TARGET_DIR ?= target

built := $(CARGO_TARGET_DIR)/$(PROFILE:dev=debug)
root := $(DESTDIR)$(PREFIX)
decoder := librocprof-trace-decoder.so
sdk := librocprofiler-sdk.so
attach := librocprofiler-sdk-attach.so
user := librocprof-sys-user.so
dist := $(CARGO_TARGET_DIR)/dist
package := wavetap-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-$(shell uname -m)-linux

.PHONY: all install dist

all:
	$(CARGO) build --profile $(PROFILE) --locked --target-dir "$(CARGO_TARGET_DIR)"
	$(CARGO) build --release --locked --target-dir "$(CARGO_TARGET_DIR)/embed" --manifest-path capi/embed/Cargo.toml

install: all
	install -D -m 755 "$(built)/wavetap" "$(root)/bin/wavetap"
	install -D -m 755 "$(built)/librocprof_trace_decoder.so" "$(root)/lib/$(decoder).0.2"
	ln -sf $(decoder).0.2 "$(root)/lib/$(decoder)"
	install -D -m 755 -t "$(root)/lib/wavetap" "$(built)/libwavetap_record.so" "$(built)/libwavetap_roctx.so"
	install -m 755 "$(built)/librocprof_sys_user.so" "$(root)/lib/$(user).1"
	ln -sf $(user).1 "$(root)/lib/$(user)"
	install -m 755 "$(built)/librocprofiler_sdk_attach.so" "$(root)/lib/wavetap/$(attach).1"
	ln -sf $(attach).1 "$(root)/lib/wavetap/$(attach)"
	install -m 755 "$(built)/librocprofiler_sdk_v0.so" "$(root)/lib/wavetap/$(sdk).0"
	install -m 755 "$(built)/librocprofiler_sdk_v1.so" "$(root)/lib/wavetap/$(sdk).1"
	ln -sf $(sdk).1 "$(root)/lib/wavetap/$(sdk)"
	install -m 644 "$(CARGO_TARGET_DIR)/embed/release/libwavetap.a" "$(root)/lib"
	install -m 755 "$(CARGO_TARGET_DIR)/embed/release/libwavetap.so" "$(root)/lib/libwavetap.so.0"
	ln -sf libwavetap.so.0 "$(root)/lib/libwavetap.so"
	for header in $$(cd capi && find include -name '*.h'); do install -D -m 644 capi/$$header "$(root)/$$header" || exit; done
	install -D -m 644 -t "$(root)/lib/pkgconfig" capi/packaging/*.pc
	install -D -m 644 -t "$(root)/lib/cmake/rocprof-trace-decoder" capi/packaging/rocprof-*.cmake
	install -D -m 644 -t "$(root)/lib/cmake/wavetap" capi/packaging/wavetap-*.cmake
	install -D -m 644 -t "$(root)/share/doc/wavetap" LICENSE README.md CHANGELOG.md
	install -D -m 644 -t "$(root)/share/doc/wavetap/docs" docs/*
	umask 022 && "$(built)/wavetap" manual "$(root)/share"

dist:
	rm -rf "$(dist)/$(package)"
	$(MAKE) install DESTDIR= PREFIX="$(dist)/$(package)"
	tar -C "$(dist)" --owner=0 --group=0 --sort=name -czf "$(dist)/$(package).tar.gz" $(package)
	rm -r "$(dist)/$(package)"
	@echo "$(dist)/$(package).tar.gz"
