#include "shmem/memory/fd_passing.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

// Connections rather than datagrams, so that the sender too learns whom it talks to.
enum { SOCKET_TYPE = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK };

// How long a sender may be held up between connecting and sending.
enum { SENDER_MILLISECONDS = 10000 };

// A message of one byte that carries one descriptor.
struct parcel {
    struct msghdr message;
    struct iovec body;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    char byte;
};

static void init_parcel(struct parcel *parcel)
{
    *parcel = (struct parcel){
        .message = {.msg_iov = &parcel->body,
                    .msg_iovlen = 1,
                    .msg_control = parcel->control,
                    .msg_controllen = sizeof parcel->control},
        .body = {.iov_base = &parcel->byte, .iov_len = 1},
    };
}

// The leading zero byte makes the name abstract: it is in no file system.
static socklen_t name_of(uint64_t address, struct sockaddr_un *name)
{
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length =
        snprintf(name->sun_path + 1, sizeof name->sun_path - 1, "shmwin-%016" PRIx64, address);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static bool is_same_user(int connection)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.uid == geteuid();
}

int shmwin_fd_passing_listen(uint64_t *address)
{
    uint64_t chosen = 0;
    if (getrandom(&chosen, sizeof chosen, 0) < 0)
        return -errno;
    chosen |= 1;

    int listener = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (listener < 0)
        return -errno;
    struct sockaddr_un name;
    socklen_t length = name_of(chosen, &name);
    if (bind(listener, (struct sockaddr *)&name, length) != 0 || listen(listener, SOMAXCONN) != 0) {
        int error = -errno;
        close(listener);
        return error;
    }
    *address = chosen;
    return listener;
}

static int connect_and_send(int connection, uint64_t address, int fd)
{
    struct sockaddr_un name;
    socklen_t length = name_of(address, &name);
    if (connect(connection, (struct sockaddr *)&name, length) != 0)
        return -errno;
    if (!is_same_user(connection))
        return -EACCES;

    struct parcel parcel;
    init_parcel(&parcel);
    struct cmsghdr header = {
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(parcel.control, &header, sizeof header);
    memcpy(parcel.control + CMSG_LEN(0), &fd, sizeof fd);
    return sendmsg(connection, &parcel.message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int shmwin_fd_passing_send(uint64_t address, int fd)
{
    int connection = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (connection < 0)
        return -errno;
    int error = connect_and_send(connection, address, fd);
    close(connection);
    return error;
}

static int unpack(int connection)
{
    struct pollfd readable = {.fd = connection, .events = POLLIN};
    TEMP_FAILURE_RETRY(poll(&readable, 1, SENDER_MILLISECONDS));

    struct parcel parcel;
    init_parcel(&parcel);
    if (recvmsg(connection, &parcel.message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) < 0)
        return -errno;
    // Linux drops a descriptor for which the process has no room.
    if (parcel.message.msg_controllen < CMSG_LEN(sizeof(int)))
        return parcel.message.msg_flags & MSG_CTRUNC ? -EMFILE : -EAGAIN;
    int fd = -1;
    memcpy(&fd, parcel.control + CMSG_LEN(0), sizeof fd);
    return fd;
}

int shmwin_fd_passing_receive(int listener)
{
    int fd = -EAGAIN;
    while (fd == -EAGAIN) {
        int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0)
            return -errno;
        if (is_same_user(connection))
            fd = unpack(connection);
        close(connection);
    }
    return fd;
}
