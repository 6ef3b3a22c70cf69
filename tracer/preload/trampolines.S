// Each exported function is one jump through a slot. Nothing is known of its arguments and nothing touches
// them, so the shim is right for every MPI's ABI, and a call that is not traced leaves no frame behind.
// x86-64 System V. The layout of a slot is that of Slot in slots.hpp.

.macro trampoline name
  .section .rodata
.Lname_\name:
  .asciz "\name"

  .data
.Lslot_\name:
  .quad skelcast_bind_and_jump, .Lname_\name

  .text
  .globl \name
  .type \name, @function
  .p2align 4
\name:
  .cfi_startproc
  lea .Lslot_\name(%rip), %r11
  jmp *(%r11)
  .cfi_endproc
  .size \name, . - \name
.endm

.macro libc_symbols names:vararg
  .irp name, \names
    trampoline \name
  .endr
.endm

// Open MPI's Fortran bindings call the PMPI_ names.
.macro mpi_symbols names:vararg
  .irp name, \names
    trampoline MPI_\name
    trampoline PMPI_\name
  .endr
.endm

  .data
  .p2align 4
  .globl skelcast_slots_begin, skelcast_slots_end
  .hidden skelcast_slots_begin, skelcast_slots_end
skelcast_slots_begin:
#include "symbols.inc"
  .data
skelcast_slots_end:

// A slot's first target. Keeps every register that can hold an argument while the slot in %r11 is bound.
  .text
  .globl skelcast_bind_and_jump
  .hidden skelcast_bind_and_jump
  .type skelcast_bind_and_jump, @function
skelcast_bind_and_jump:
  .cfi_startproc
  .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
    push %\register
    .cfi_adjust_cfa_offset 8
  .endr
  sub $128, %rsp
  .cfi_adjust_cfa_offset 128
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%rsp)
  .endr

  mov %r11, %rdi
  mov 128 + 7 * 8(%rsp), %rsi  // The caller's return address.
  call skelcast_bind_slot
  mov %rax, %r11

  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n(%rsp), %xmm\n
  .endr
  add $128, %rsp
  .cfi_adjust_cfa_offset -128
  .irp register, r9, r8, rcx, rdx, rsi, rdi, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .size skelcast_bind_and_jump, . - skelcast_bind_and_jump

  .section .note.GNU-stack, "", @progbits
