! usage: job DIRECTORY [gaps]
! A first run dies in step 5. The next rejects the newest version, and goes on
! from the one before.
program job
  use, intrinsic :: iso_fortran_env
#ifdef WITH_MPI
  use mpi
  use ckpt_restart_mpi
#else
  use ckpt_restart
#endif
  implicit none
  real(real64), allocatable, target :: grid(:, :)
  complex(real32), target :: wave(5) = 0
  integer(int8), target :: flags(2) = 0
  real(real32), target :: nothing(0)
#ifdef NO_TARGET
  integer :: total = 0
#else
  integer, target :: total = 0
#endif
  integer(int64) :: step = 0, versions(4), count
  integer :: status, unit
  character(200) :: directory
  type(ckpt_store) :: store
  logical :: is_first

  call get_command_argument(1, directory)
#ifdef WITH_MPI
  call MPI_Init(status)
  store = ckpt_open_mpi(directory, MPI_COMM_WORLD)
#else
  store = ckpt_open(directory)
#endif
  if (.not. ckpt_is_open(store)) error stop ckpt_last_error()
  allocate(grid(3, 4), source=6.5_real64)
  if (command_argument_count() > 1) call check(ckpt_protect(store, 'row', grid(1, :)))
  call check(ckpt_protect(store, 'grid', grid))
  call check(ckpt_protect(store, 'wave', wave))
  call check(ckpt_protect(store, 'flags', flags))
  call check(ckpt_protect(store, 'nothing', nothing))
  call check(ckpt_protect(store, 'total  ', total))
  call check(ckpt_protect_file(store, 'log'))
  call check(ckpt_set_option(store, CKPT_OPTION_KEEP, 3))

  is_first = ckpt_list_versions(store, versions) == 0
  if (.not. is_first) then
    call check(ckpt_query(store, 'grid', count))
    print '(a, i0, 1x, i0, a, i0, a)', 'versions ', versions(1:2), ', with ', count, ' elements'
    call check(ckpt_reject(store, versions(1)))
  end if
  call check(ckpt_restore(store, step))
  print '(a, i0)', 'restored ', step

  open(newunit=unit, file='log', position='append')
  do while (step < 6)
    step = step + 1
    grid = grid + step
    wave = wave + cmplx(step, step)
    flags = flags + 1_int8
    total = total + int(step)
    write(unit, '(i0)') step
    if (is_first .and. step == 5) stop 1
    if (ckpt_due(store) == CKPT_DUE_SAVE) call check(ckpt_save(store, step))
  end do
  print '(4(i0, 1x), i0)', nint(sum(grid)), flags(2), total, nint(wave(5)%re), nint(wave(5)%im)
  if (ckpt_reject(store, 9_int64) < 0) print '(a)', ckpt_last_error()
  status = ckpt_close(store)
  call check(status)
#ifdef WITH_MPI
  call MPI_Finalize(status)
#endif

contains

  subroutine check(result)
    integer, intent(in) :: result
    if (result < 0) error stop ckpt_last_error()
  end subroutine

end program
