// Lets a rollback undo input through a std::filebuf: the object and its buffer
// are backed up, and the runtime puts back the offset of the file.

#include "regions/abi.h"

#include <fstream>

extern "C" {

size_t __ckpt_keep_offset(int descriptor);

void __ckpt_cxx_file_input(std::filebuf *buffer) {
  __ckpt_lasting_effect(/*canSkip=*/false);
  if (!buffer->is_open())
    return;
  // Pending output would be written, and a conversion allocates.
  if (buffer->_M_writing || !buffer->_M_codecvt->always_noconv() ||
      !__ckpt_keep_offset(buffer->_M_file.fd()))
    return __ckpt_unknown("input from a file stream that cannot be rewound");
  __ckpt_backup(buffer, sizeof *buffer);
  __ckpt_backup(buffer->_M_buf, buffer->_M_buf_size);
}
}
