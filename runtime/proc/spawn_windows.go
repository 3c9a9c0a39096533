package proc

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"forgemcp.example/forgemcp/gen/limit"
)

// Main must come first in main and in TestMain. Windows needs no keeper.
func Main() {}

// spawn starts the program inside a Job Object, whose members the system ends
// when the server's handle to it closes. The program starts suspended, so that
// it cannot start another before it has joined.
func spawn(l launch) (tree, error) {
	if isBatchFile(l.path) {
		system, err := windows.GetSystemDirectory()
		if err == nil {
			l.args, err = batchArguments(l.path, l.args)
		}
		if err != nil {
			return nil, err
		}
		l.path, l.rawArgs = filepath.Join(system, "cmd.exe"), true
	}
	job, err := newJob()
	if err != nil {
		return nil, err
	}
	system := &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if l.rawArgs {
		system.CmdLine = syscall.EscapeArg(l.path) + " " + strings.Join(l.args, " ")
	}
	child, err := os.StartProcess(l.path, append([]string{l.path}, l.args...), &os.ProcAttr{Dir: l.dir, Env: l.env, Files: l.stdio[:], Sys: system})
	if err == nil {
		if err = joinAndResume(job, child.Pid); err != nil {
			child.Kill()
			child.Wait()
		}
	}
	if err != nil {
		windows.CloseHandle(job)
		return nil, err
	}
	return func(ctx context.Context) (Result, error) {
		defer windows.CloseHandle(job)
		defer context.AfterFunc(ctx, func() { child.Kill() })()
		state, err := child.Wait()
		endJob(job)
		if err != nil {
			return Result{ExitCode: -1}, err
		}
		return Result{ExitCode: state.ExitCode(), Signal: WindowsCrash(uint32(state.ExitCode()))}, nil
	}, nil
}

// endJob returns once the members are gone. Ending them is asynchronous, and a job
// that empties is not signalled.
func endJob(job windows.Handle) {
	windows.TerminateJobObject(job, 1)
	var accounts struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_               [4]int64
		_, _, active, _ uint32
	}
	defer pin(&accounts)()
	for began := time.Now(); time.Since(began) < limit.KillWait; time.Sleep(time.Millisecond) {
		err := windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation,
			uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
		if err != nil || accounts.active == 0 {
			return
		}
	}
}

// pin keeps a value off the stack, which may move while a function has its address as a number.
func pin(pointer any) (unpin func()) {
	var pinner runtime.Pinner
	pinner.Pin(pointer)
	return pinner.Unpin
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	defer pin(&limits)()
	// The second flag keeps a crash from waiting on an error dialog.
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		windows.CloseHandle(job)
	}
	return job, err
}

func joinAndResume(job windows.Handle, pid int) error {
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle)
	if err := windows.AssignProcessToJobObject(job, handle); err != nil {
		return err
	}
	// os.StartProcess closes the thread handle that ResumeThread would need.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(handle)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}
