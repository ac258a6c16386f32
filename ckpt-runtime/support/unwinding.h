/* Lets the runtime act when an exception passes through it. */
#ifndef CKPT_RUNTIME_SUPPORT_UNWINDING_H
#define CKPT_RUNTIME_SUPPORT_UNWINDING_H

#ifdef __cplusplus
extern "C"
#endif
    /* Calls body(argument), and calls `cleanup` if that throws. */
    void __ckpt_call_with_cleanup(void (*body)(void *), void *argument,
                                  void (*cleanup)(void));

#endif
