/* Puts the code that `oriel tap` runs in one place. Linux maps a file in pieces of up to several hundred
   KiB, so scattered through the binary, that code would make much of the rest resident too. */
SECTIONS {
  /* A function goes to the first pattern that it matches. */
  .text.reading : {
    *liboriel_store-*.rlib:*(.text.*store4read* .text.*store..read* .text.*store6filter* .text.*store..filter*)
    *liboriel_store-*.rlib:*(.text.*store..rows* .text.*rayon* .text.*regex*)
    *liblibsqlite3_sys-*.rlib:*(.text.*[fF]ts[35]* .text.*[rR]tree*)
  }
  .text.tap : {
    *crt*.o(.text .text.*)
    *libclap*.rlib:*(.text .text.*)
    *oriel-*.o(.text.main .text.*2rt10lang_start* .text.*rust_begin_short_backtrace* .text.*__rust_* .text.*5oriel4main*)
    *oriel-*.o(.text.*clap_builder* .text.*5oriel9arguments* .text.*5oriel8commands[0-9][a-zA-Z]* .text.*5oriel8commands13parse_timeout*)
    *libnix-*.rlib:*(.text .text.*)
    *libcore-*.rlib:*(.text .text.*)
    *liballoc-*.rlib:*(.text .text.*)
    *libstd*.rlib:*(.text .text.*)
    *liboriel_tap-*.rlib:*(.text .text.*)
    *liboriel_os-*.rlib:*(.text .text.*)
    *libcompiler_builtins-*.rlib:*(.text .text.*)
    *libsysinfo-*.rlib:*(.text .text.*)
    *libwhich-*.rlib:*(.text .text.*)
    *libparking_lot*.rlib:*(.text .text.*)
    *libmemchr-*.rlib:*(.text .text.*)
    *libhashbrown-*.rlib:*(.text .text.*)
    *libhashlink-*.rlib:*(.text .text.*)
    *libfoldhash-*.rlib:*(.text .text.*)
    *libindexmap-*.rlib:*(.text .text.*)
    *libitoa-*.rlib:*(.text .text.*)
    *libserde*.rlib:*(.text .text.*)
    *liboriel_mask-*.rlib:*(.text .text.*)
    *liboriel_wire-*.rlib:*(.text .text.*)
    *liboriel_store-*.rlib:*(.text .text.*)
    *librusqlite-*.rlib:*(.text .text.*)
    *liblibsqlite3_sys-*.rlib:*(.text .text.*)
  }
} INSERT BEFORE .text;
