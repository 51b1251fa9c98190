#include "hooks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void* _Atomic address;

typedef struct record {
  FILE* out;
  char* text;
  size_t size;
} record;

static bool begin(record* self, const char* kind, void* user) {
  self->out = open_memstream(&self->text, &self->size);
  if (self->out != NULL) {
    fprintf(self->out, "[\"%s\",%" PRIuPTR, kind, (uintptr_t)user);
  }
  return self->out != NULL;
}

static void add_number(record* self, int64_t number) { fprintf(self->out, ",%" PRId64, number); }

static void add_bytes(record* self, redlock_bytes bytes) {
  fputs(",\"", self->out);
  for (size_t i = 0; i < bytes.size; ++i) {
    const unsigned char byte = bytes.data[i];
    if (byte < ' ' || byte == '"' || byte == '\\') {
      fprintf(self->out, "\\u%04x", byte);
    } else {
      fputc(byte, self->out);
    }
  }
  fputc('"', self->out);
}

static void add_text(record* self, const char* text) { add_bytes(self, redlock_text(text != NULL ? text : "")); }

// A stream remembers a failed write, so this one look covers them all.
static void finish(record* self) {
  fputc(']', self->out);
  const bool is_whole = ferror(self->out) == 0;
  if (fclose(self->out) == 0 && is_whole) {
    put_next_text(address, self->text, (int64_t)self->size);
  } else {
    free(self->text);
  }
}

void hooks_open(const slot* box) { address = mailbox_address(box); }

void hooks_log(void* user, redlock_log_level level, const char* line) {
  record made;
  if (begin(&made, "log", user)) {
    add_number(&made, level);
    add_text(&made, line);
    finish(&made);
  }
}

void hooks_event(void* user, const redlock_event* event) {
  record made;
  if (!begin(&made, "event", user)) {
    return;
  }
  add_number(&made, event->kind);
  add_bytes(&made, event->name);
  add_number(&made, event->duration_us);
  add_text(&made, event->loss);
  add_number(&made, event->time_us);
  add_number(&made, event->lock_kind);
  add_bytes(&made, event->context);
  add_bytes(&made, event->token);
  add_number(&made, event->fence);
  add_bytes(&made, event->previous_token);

  // Each list starts with a zero, so that every item can follow a comma.
  fputs(",[0", made.out);
  for (size_t i = 0; i < event->name_count; ++i) {
    add_bytes(&made, event->names[i]);
  }
  fputs("],[0", made.out);
  for (size_t i = 0; i < event->permit_count; ++i) {
    add_number(&made, event->permits[i]);
  }
  fputc(']', made.out);

  if (event->error != NULL) {
    add_number(&made, event->error->code);
    add_text(&made, event->error->message);
    add_number(&made, event->error->retry_after_ms);
    for (size_t i = 0; i < event->error->node_count; ++i) {
      add_text(&made, event->error->nodes[i]->node);
      add_text(&made, event->error->nodes[i]->answer);
    }
  }
  finish(&made);
}

void hooks_end(void* user) {
  record made;
  if (begin(&made, "end", user)) {
    finish(&made);
  }
}
