/* Takes the place of elf_error.o in libelf.a. Debian compiles that archive for executables, and the thread-local error
 * number in that one member cannot be linked into a shared library. We only look at libelf's return values. */
void __libelf_seterrno(int number);

void __libelf_seterrno(int number)
{
    (void)number;
}
