/* Stands in for libFuzzer: gives a target each file that is named, once. */
#include "checks.h"

#include <sys/stat.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        printf("%s\n", argv[i]);
        fflush(stdout);
        FILE *file = fopen(argv[i], "re");
        struct stat status;
        CHECK(file && fstat(fileno(file), &status) == 0);

        /* No spare byte, so that AddressSanitizer sees a read past the end. */
        size_t size = (size_t)status.st_size;
        AUTO_FREE uint8_t *data = xmalloc(size);
        CHECK(fread(data, 1, size, file) == size);
        fclose(file);
        LLVMFuzzerTestOneInput(data, size);
    }
    return 0;
}
