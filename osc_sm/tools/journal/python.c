#include "osc_sm/tools/journal/python.h"

#include "osc_sm/tools/journal/sites.h"

// Fewer than a site can hold, since each costs as much as a whole stack of C.
enum { MOST_FRAMES = 4 };

// We link no Python. These resolve if this library is loaded into one.
#define WEAK __attribute__((weak, visibility("default")))
WEAK int Py_IsInitialized(void);
WEAK void *PyGILState_GetThisThreadState(void);
WEAK int PyGILState_Check(void);
WEAK void *PyInterpreterState_Main(void);
WEAK void *PyInterpreterState_ThreadHead(void *interpreter);
WEAK void *PyThreadState_Next(void *thread);
WEAK int PyGC_Disable(void); // from 3.10 on
WEAK int PyGC_Enable(void);
WEAK int PyGILState_Ensure(void);
WEAK void PyGILState_Release(int state);
WEAK void *PyEval_GetFrame(void);
WEAK void *PyFrame_GetCode(void *frame);
WEAK void *PyFrame_GetBack(void *frame);
WEAK int PyFrame_GetLineNumber(void *frame);
WEAK void *PyObject_GetAttrString(void *object, const char *name);
WEAK const char *PyUnicode_AsUTF8(void *text);
WEAK void *PyErr_Occurred(void);
WEAK void PyErr_Clear(void);
WEAK void Py_IncRef(void *object);
WEAK void Py_DecRef(void *object);

static void add_frame(struct shmwin_site *site, void *frame)
{
    void *code = PyFrame_GetCode(frame), *name = PyObject_GetAttrString(code, "co_filename");
    const char *file = name ? PyUnicode_AsUTF8(name) : NULL;
    if (file)
        site->frame[site->depth++] = shmwin_frame_in_script(file, PyFrame_GetLineNumber(frame));
    PyErr_Clear();
    Py_DecRef(name);
    Py_DecRef(code);
}

static uint32_t site_of(void *frame)
{
    struct shmwin_site site = {0};
    Py_IncRef(frame);
    for (int depth = 0; frame && depth < MOST_FRAMES; depth++) {
        add_frame(&site, frame);
        void *callee = frame;
        frame = PyFrame_GetBack(callee);
        Py_DecRef(callee);
    }
    Py_DecRef(frame);
    return shmwin_site_of_frames(&site);
}

// NULL in a thread that Python has not started, as of a BLAS library.
static void *own_thread(void)
{
    return PyFrame_GetCode && Py_IsInitialized() ? PyGILState_GetThisThreadState() : NULL;
}

uint32_t shmwin_python_caller(void)
{
    if (!own_thread())
        return 0;
    int state = PyGILState_Ensure(); // mpi4py releases the GIL around most calls
    // Frames are objects, and making one could start a garbage collection in the middle of any
    // code.
    bool collects = PyGC_Disable && PyGC_Disable();
    void *frame = PyErr_Occurred() ? NULL : PyEval_GetFrame();
    uint32_t site = frame ? site_of(frame) : 0;
    if (collects)
        PyGC_Enable();
    PyGILState_Release(state);
    return site;
}

uint32_t shmwin_python_caller_if_free(void)
{
    void *thread = own_thread();
    if (!thread)
        return 0;
    bool is_only_thread = PyInterpreterState_ThreadHead(PyInterpreterState_Main()) == thread &&
                          !PyThreadState_Next(thread);
    return is_only_thread || PyGILState_Check() ? shmwin_python_caller() : 0;
}
