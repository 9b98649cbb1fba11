#include <stdio.h>

int main(void)
{
    puts(PACKAGE_STRING);
    return 2;
}
