/* A plug-in for QEMU 7 that prints how many instructions a program ran. */
#include <inttypes.h>
#include <stdio.h>

/* Debian ships no header for these. */
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, void *));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void *), void *);
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int operation, void *sum, uint64_t by);
size_t qemu_plugin_tb_n_insns(void *block);

enum { ADD = 0 };
int qemu_plugin_version = 1;
static uint64_t count;

static void on_translated(uint64_t id, void *block) {
    qemu_plugin_register_vcpu_tb_exec_inline(block, ADD, &count, qemu_plugin_tb_n_insns(block));
}

static void on_exit_(uint64_t id, void *unused) { fprintf(stderr, "\n%" PRIu64 "\n", count); }

int qemu_plugin_install(uint64_t id, void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translated);
    qemu_plugin_register_atexit_cb(id, on_exit_, NULL);
    return 0;
}
