! Restart files for Fortran programs that use MPI. Compile this file after
! restart.f90, and link libckpt_mpi.a and then libckpt.
module ckpt_restart_mpi
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_char, c_ptr
  use ckpt_restart
  implicit none
  private :: c_char, c_int, c_null_char, c_ptr

contains

  ! With the module mpi_f08, give the communicator's MPI_VAL.
  type(ckpt_store) function ckpt_open_mpi(directory, communicator) result(store)
    character(*), intent(in) :: directory
    integer, intent(in) :: communicator
    interface
      type(c_ptr) function c_open(directory, communicator) &
          bind(c, name='ckpt_open_mpi_fortran')
        import
        character(kind=c_char), intent(in) :: directory(*)
        integer(c_int), value :: communicator
      end function
    end interface
    store%handle = c_open(trim(directory) // c_null_char, int(communicator, c_int))
  end function

end module
