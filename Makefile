# make install PREFIX=DIR puts a relocatable tree in DIR.

PREFIX ?= /usr/local
CARGO ?= cargo
CARGO_TARGET_DIR ?= target

built := $(CARGO_TARGET_DIR)/release
root := $(DESTDIR)$(PREFIX)
decoder := librocprof-trace-decoder.so

.PHONY: all install

all:
	$(CARGO) build --release --locked --target-dir "$(CARGO_TARGET_DIR)"

install: all
	install -D -m 755 "$(built)/wavetap" "$(root)/bin/wavetap"
	install -D -m 755 "$(built)/librocprof_trace_decoder.so" "$(root)/lib/$(decoder).0.2"
	ln -sf $(decoder).0.2 "$(root)/lib/$(decoder)"
	install -D -m 644 -t "$(root)/include/rocprof_trace_decoder" capi/include/rocprof_trace_decoder/*.h
	install -D -m 644 -t "$(root)/lib/pkgconfig" capi/packaging/*.pc
	install -D -m 644 -t "$(root)/lib/cmake/rocprof-trace-decoder" capi/packaging/*.cmake
	install -D -m 644 -t "$(root)/share/doc/wavetap" LICENSE
