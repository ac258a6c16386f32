! Restart files for Fortran 2018. Compile this file with the program, since each
! compiler has its own format for modules, and link libckpt.
!
!   store = ckpt_open('state')
!   status = ckpt_protect(store, 'u', u)    ! u has the TARGET attribute
!   status = ckpt_restore(store, step)      ! CKPT_NONE on a first run
!   ...
!   status = ckpt_save(store, step)
!
! The functions are those of <ckpt/restart.h>. Trailing blanks in a name are
! ignored, and a version is a 64-bit integer.
module ckpt_restart
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: ckpt_open, ckpt_is_open, ckpt_close, ckpt_last_error, &
    ckpt_protect, ckpt_protect_file, ckpt_unprotect, ckpt_set_option, &
    ckpt_set_flush_directory, ckpt_due, ckpt_save, ckpt_save_async, ckpt_wait, &
    ckpt_restore, ckpt_restore_version, ckpt_skipped_versions, &
    ckpt_list_versions, ckpt_reject, ckpt_query, ckpt_query_version

  integer, parameter, public :: CKPT_OK = 0, CKPT_NONE = 1, &
    CKPT_ERROR_USAGE = -1, CKPT_ERROR_SYSTEM = -2, CKPT_ERROR_DAMAGED = -3, &
    CKPT_ERROR_MISMATCH = -4, CKPT_ERROR_FORMAT = -5
  integer, parameter, public :: CKPT_BYTE = 0, CKPT_INT32 = 1, CKPT_INT64 = 2, &
    CKPT_FLOAT = 3, CKPT_DOUBLE = 4
  integer, parameter, public :: CKPT_DUE_NOTHING = 0, CKPT_DUE_SAVE = 1, &
    CKPT_DUE_SAVE_AND_STOP = 2
  integer, parameter, public :: CKPT_OPTION_KEEP = 0, &
    CKPT_OPTION_INCREMENTAL = 1, CKPT_OPTION_ZSTD = 2, &
    CKPT_OPTION_SKIP_UNCHANGED = 3, CKPT_OPTION_ZERO_DERIVATIVE = 4, &
    CKPT_OPTION_PARTIAL_RESTORE = 5, CKPT_OPTION_PARTNER = 6, &
    CKPT_OPTION_EVERY = 7, CKPT_OPTION_INTERVAL = 8, CKPT_OPTION_MTBF = 9, &
    CKPT_OPTION_DEADLINE = 10, CKPT_OPTION_TIME_LIMIT = 11, &
    CKPT_OPTION_STOP_SIGNAL = 12
  integer, parameter, public :: CKPT_INCREMENTAL_OFF = 0, &
    CKPT_INCREMENTAL_INDEPENDENT = 1, CKPT_INCREMENTAL_SHARED = 2

  type :: file_name
    character(:), allocatable :: text
  end type

  type, public :: ckpt_store
    ! This is the ckpt_store * of the C interface.
    type(c_ptr) :: handle = c_null_ptr
    type(file_name), allocatable, private :: files(:)
  end type

  ! The dummy argument is a pointer so that the compiler refuses a variable with
  ! no TARGET attribute, which it could keep in a register across a restore.
  interface ckpt_protect
    module procedure protect_int8, protect_int32, protect_int64, protect_float, &
      protect_double, protect_float_complex, protect_double_complex
  end interface

  interface ckpt_set_option
    module procedure set_option_int32, set_option_int64
  end interface

  interface
    type(c_ptr) function c_open(name) &
        bind(c, name='ckpt_open')
      import
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_protect(store, name, data, count, type) &
        bind(c, name='ckpt_protect')
      import
      type(c_ptr), value :: store, data
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: count
      integer(c_int), value :: type
    end function
    integer(c_int) function c_set_shape(store, name, dimensions, extents) &
        bind(c, name='ckpt_set_shape')
      import
      type(c_ptr), value :: store
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: dimensions
      integer(c_size_t), intent(in) :: extents(*)
    end function
    integer(c_int) function c_set_option(store, option, value) &
        bind(c, name='ckpt_set_option')
      import
      type(c_ptr), value :: store
      integer(c_int), value :: option
      integer(c_int64_t), value :: value
    end function
    integer(c_int) function c_restore(store, version) &
        bind(c, name='ckpt_restore')
      import
      type(c_ptr), value :: store
      integer(c_int64_t), intent(inout), optional :: version
    end function
    integer(c_int) function c_list_versions(store, versions, capacity) &
        bind(c, name='ckpt_list_versions')
      import
      type(c_ptr), value :: store
      integer(c_int64_t), intent(inout) :: versions(*)
      integer(c_size_t), value :: capacity
    end function
    integer(c_int) function c_query(store, name, count, type) &
        bind(c, name='ckpt_query')
      import
      type(c_ptr), value :: store
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), intent(inout) :: count
      integer(c_int), intent(inout), optional :: type
    end function
    integer(c_int) function c_query_version(store, version, name, count, type) &
        bind(c, name='ckpt_query_version')
      import
      type(c_ptr), value :: store
      integer(c_int64_t), value :: version
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), intent(inout) :: count
      integer(c_int), intent(inout), optional :: type
    end function
    integer(c_int) function c_protect_file(store, name) &
        bind(c, name='ckpt_protect_file')
      import
      type(c_ptr), value :: store
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_unprotect(store, name) &
        bind(c, name='ckpt_unprotect')
      import
      type(c_ptr), value :: store
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_set_flush_directory(store, name) &
        bind(c, name='ckpt_set_flush_directory')
      import
      type(c_ptr), value :: store
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_save(store, version) &
        bind(c, name='ckpt_save')
      import
      type(c_ptr), value :: store
      integer(c_int64_t), value :: version
    end function
    integer(c_int) function c_save_async(store, version) &
        bind(c, name='ckpt_save_async')
      import
      type(c_ptr), value :: store
      integer(c_int64_t), value :: version
    end function
    integer(c_int) function c_restore_version(store, version) &
        bind(c, name='ckpt_restore_version')
      import
      type(c_ptr), value :: store
      integer(c_int64_t), value :: version
    end function
    integer(c_int) function c_reject(store, version) &
        bind(c, name='ckpt_reject')
      import
      type(c_ptr), value :: store
      integer(c_int64_t), value :: version
    end function
    integer(c_int) function c_wait(store) &
        bind(c, name='ckpt_wait')
      import
      type(c_ptr), value :: store
    end function
    integer(c_int) function c_due(store) &
        bind(c, name='ckpt_due')
      import
      type(c_ptr), value :: store
    end function
    integer(c_int) function c_skipped_versions(store) &
        bind(c, name='ckpt_skipped_versions')
      import
      type(c_ptr), value :: store
    end function
    integer(c_int) function c_close(store) &
        bind(c, name='ckpt_close')
      import
      type(c_ptr), value :: store
    end function
    type(c_ptr) function c_last_error() bind(c, name='ckpt_last_error')
      import
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  function c_string(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: c_string
    c_string = trim(text) // c_null_char
  end function

  type(ckpt_store) function ckpt_open(directory) result(store)
    character(*), intent(in) :: directory
    store%handle = c_open(c_string(directory))
  end function

  logical function ckpt_is_open(store)
    type(ckpt_store), intent(in) :: store
    ckpt_is_open = c_associated(store%handle)
  end function

  integer function ckpt_close(store) result(status)
    type(ckpt_store), intent(inout) :: store
    status = c_close(store%handle)
    store%handle = c_null_ptr
  end function

  function ckpt_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [c_strlen(c_last_error())])
    message = transfer(letters, repeat(' ', size(letters)))
  end function

  ! Each element of data is so many parts of the given type.
  integer function protect(store, name, data, type, parts) result(status)
    type(ckpt_store), intent(in) :: store
    character(*), intent(in) :: name
    type(*), target, intent(in) :: data(..)
    integer, intent(in) :: type, parts
    integer(c_size_t) :: extents(rank(data) + 1), count
    type(c_ptr) :: address
    integer :: dimensions, i

    count = parts * size(data, kind=c_size_t)
    address = c_null_ptr
    if (count > 0) then
      if (.not. is_contiguous(data)) &
        error stop "ckpt_protect: '" // trim(name) // "' is not contiguous"
      address = c_loc(data)
    end if
    status = c_protect(store%handle, c_string(name), address, count, type)

    ! C lists the outermost extent first, and a store takes at most eight.
    do i = 1, rank(data)
      extents(i) = size(data, rank(data) + 1 - i, c_size_t)
    end do
    extents(rank(data) + 1) = parts
    dimensions = rank(data) + parts - 1
    if (status == CKPT_OK .and. dimensions <= 8) status = c_set_shape( &
      store%handle, c_string(name), int(dimensions, c_size_t), extents)
  end function

  integer function protect_int8(store, name, data) result(status)
    type(ckpt_store), intent(in) :: store
    character(*), intent(in) :: name
    integer(c_int8_t), pointer, intent(in) :: data(..)
    status = protect(store, name, data, CKPT_BYTE, 1)
  end function

  integer function protect_int32(store, name, data) result(status)
    type(ckpt_store), intent(in) :: store
    character(*), intent(in) :: name
    integer(c_int32_t), pointer, intent(in) :: data(..)
    status = protect(store, name, data, CKPT_INT32, 1)
  end function

  integer function protect_int64(store, name, data) result(status)
    type(ckpt_store), intent(in) :: store
    character(*), intent(in) :: name
    integer(c_int64_t), pointer, intent(in) :: data(..)
    status = protect(store, name, data, CKPT_INT64, 1)
  end function

  integer function protect_float(store, name, data) result(status)
    type(ckpt_store), intent(in) :: store
    character(*), intent(in) :: name
    real(c_float), pointer, intent(in) :: data(..)
    status = protect(store, name, data, CKPT_FLOAT, 1)
  end function

  integer function protect_double(store, name, data) result(status)
    type(ckpt_store), intent(in) :: store
    character(*), intent(in) :: name
    real(c_double), pointer, intent(in) :: data(..)
    status = protect(store, name, data, CKPT_DOUBLE, 1)
  end function

  integer function protect_float_complex(store, name, data) result(status)
    type(ckpt_store), intent(in) :: store
    character(*), intent(in) :: name
    complex(c_float_complex), pointer, intent(in) :: data(..)
    status = protect(store, name, data, CKPT_FLOAT, 2)
  end function

  integer function protect_double_complex(store, name, data) result(status)
    type(ckpt_store), intent(in) :: store
    character(*), intent(in) :: name
    complex(c_double_complex), pointer, intent(in) :: data(..)
    status = protect(store, name, data, CKPT_DOUBLE, 2)
  end function

  integer function ckpt_protect_file(store, path) result(status)
    type(ckpt_store), intent(inout) :: store
    character(*), intent(in) :: path
    type(file_name) :: file
    status = c_protect_file(store%handle, c_string(path))
    if (.not. allocated(store%files)) allocate(store%files(0))
    file%text = trim(path)
    if (status == CKPT_OK) store%files = [store%files, file]
  end function

  integer function ckpt_unprotect(store, name) result(status)
    type(ckpt_store), intent(inout) :: store
    character(*), intent(in) :: name
    integer :: i
    status = c_unprotect(store%handle, c_string(name))
    if (.not. allocated(store%files)) return
    do i = 1, size(store%files)
      if (store%files(i)%text == name) store%files(i)%text = ''
    end do
  end function

  ! Fortran buffers a unit's output and remembers its position. So a save flushes
  ! the units of the protected files, and a restore cannot cut one that is open.
  subroutine prepare_files(store, is_restore)
    type(ckpt_store), intent(in) :: store
    logical, intent(in) :: is_restore
    logical :: is_open
    integer :: i, unit
    if (.not. allocated(store%files)) return
    do i = 1, size(store%files)
      inquire(file=store%files(i)%text, opened=is_open, number=unit)
      if (is_open .and. is_restore) error stop "ckpt_restore: '" // &
        store%files(i)%text // "' must be opened after the restore"
      if (is_open) flush(unit)
    end do
  end subroutine

  integer function set_option_int32(store, option, value) result(status)
    type(ckpt_store), intent(in) :: store
    integer, intent(in) :: option
    integer(c_int32_t), intent(in) :: value
    status = c_set_option(store%handle, option, int(value, c_int64_t))
  end function

  integer function set_option_int64(store, option, value) result(status)
    type(ckpt_store), intent(in) :: store
    integer, intent(in) :: option
    integer(c_int64_t), intent(in) :: value
    status = c_set_option(store%handle, option, value)
  end function

  integer function ckpt_set_flush_directory(store, directory) result(status)
    type(ckpt_store), intent(in) :: store
    character(*), intent(in) :: directory
    status = c_set_flush_directory(store%handle, c_string(directory))
  end function

  integer function ckpt_due(store) result(status)
    type(ckpt_store), intent(in) :: store
    status = c_due(store%handle)
  end function

  integer function ckpt_wait(store) result(status)
    type(ckpt_store), intent(in) :: store
    status = c_wait(store%handle)
  end function

  integer function ckpt_skipped_versions(store) result(status)
    type(ckpt_store), intent(in) :: store
    status = c_skipped_versions(store%handle)
  end function

  integer function ckpt_save(store, version) result(status)
    type(ckpt_store), intent(in) :: store
    integer(c_int64_t), intent(in) :: version
    call prepare_files(store, is_restore=.false.)
    status = c_save(store%handle, version)
  end function

  integer function ckpt_save_async(store, version) result(status)
    type(ckpt_store), intent(in) :: store
    integer(c_int64_t), intent(in) :: version
    call prepare_files(store, is_restore=.false.)
    status = c_save_async(store%handle, version)
  end function

  integer function ckpt_restore(store, version) result(status)
    type(ckpt_store), intent(in) :: store
    integer(c_int64_t), intent(inout), optional :: version
    call prepare_files(store, is_restore=.true.)
    status = c_restore(store%handle, version)
  end function

  integer function ckpt_restore_version(store, version) result(status)
    type(ckpt_store), intent(in) :: store
    integer(c_int64_t), intent(in) :: version
    call prepare_files(store, is_restore=.true.)
    status = c_restore_version(store%handle, version)
  end function

  integer function ckpt_reject(store, version) result(status)
    type(ckpt_store), intent(in) :: store
    integer(c_int64_t), intent(in) :: version
    status = c_reject(store%handle, version)
  end function

  integer function ckpt_list_versions(store, versions) result(status)
    type(ckpt_store), intent(in) :: store
    integer(c_int64_t), intent(inout) :: versions(:)
    status = c_list_versions(store%handle, versions, size(versions, kind=c_size_t))
  end function

  integer function ckpt_query(store, name, count, type) result(status)
    type(ckpt_store), intent(in) :: store
    character(*), intent(in) :: name
    integer(c_size_t), intent(inout) :: count
    integer(c_int), intent(inout), optional :: type
    status = c_query(store%handle, c_string(name), count, type)
  end function

  integer function ckpt_query_version(store, version, name, count, type) &
      result(status)
    type(ckpt_store), intent(in) :: store
    integer(c_int64_t), intent(in) :: version
    character(*), intent(in) :: name
    integer(c_size_t), intent(inout) :: count
    integer(c_int), intent(inout), optional :: type
    status = c_query_version(store%handle, version, c_string(name), count, type)
  end function

end module
