//! Rust async at its best: nested futures inlined into one, a pooled allocator, a waker that does
//! nothing, and a one-word handle. Only recursion boxes its frames, as the language requires.
#![no_main]

use std::alloc::{GlobalAlloc, Layout};
use std::future::Future;
use std::mem::size_of;
use std::pin::Pin;
use std::ptr::{addr_of_mut, null, null_mut};
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

#[repr(C)]
pub struct Tree {
    left: Option<&'static Tree>,
    right: Option<&'static Tree>,
    value: u64,
}

#[repr(C)]
pub struct Record {
    name: *const u8,
    id: u32,
    reading_count: u32,
    readings: [u32; 4],
}

extern "C" {
    static mut mailbox: u64;
    static mut result: u64;
    static mut path: u32;
    static mut lingers: bool;
    static mut repeats: bool;
}

struct Pool;
static mut POOL: [u64; 40 << 20] = [0; 40 << 20];
static mut POOL_USED: usize = 0;
static mut POOL_FREE: [*mut u8; 1025] = [null_mut(); 1025];

unsafe impl GlobalAlloc for Pool {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let words = (layout.size() + 7) / 8;
        if words > 1024 || POOL_FREE[words].is_null() {
            POOL_USED += words;
            return addr_of_mut!(POOL).cast::<u64>().add(POOL_USED - words).cast();
        }
        let block = POOL_FREE[words];
        POOL_FREE[words] = *block.cast();
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let words = (layout.size() + 7) / 8;
        *block.cast() = POOL_FREE[words];
        POOL_FREE[words] = block;
    }
}

#[global_allocator]
static ALLOCATOR: Pool = Pool;

struct Suspend(bool);

impl Future for Suspend {
    type Output = u32;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<u32> {
        if std::mem::replace(&mut self.0, true) {
            return Poll::Ready(unsafe { mailbox } as u32);
        }
        Poll::Pending
    }
}

fn read_byte() -> Suspend {
    Suspend(false)
}

fn give(value: impl Into<u64>) -> Suspend {
    unsafe { mailbox = value.into() };
    Suspend(false)
}

// Async blocks that reuse their argument keep one word a level; an `async fn` would keep two.
fn level1(mut local: u64) -> impl Future<Output = u64> {
    async move {
        local = local * 3 + 1;
        loop {
            local += 1;
            give(local - 1).await;
            if unsafe { !lingers } {
                return local;
            }
        }
    }
}

macro_rules! levels {
    ($($name:ident $n:literal $next:ident)*) => {$(
        fn $name(mut local: u64) -> impl Future<Output = u64> {
            async move {
                local = local * 3 + $n;
                if unsafe { path } >> $n & 1 != 0 {
                    return $next(local).await + local;
                }
                $next(local + 7).await ^ local
            }
        }
    )*};
}
levels!(level2 2 level1 level3 3 level2 level4 4 level3 level5 5 level4 level6 6 level5
        level7 7 level6 level8 8 level7 level9 9 level8 level10 10 level9 level11 11 level10
        level12 12 level11 level13 13 level12 level14 14 level13 level15 15 level14
        level16 16 level15);

fn nested<F: Future<Output = u64>>(level: impl Fn(u64) -> F, mut x: u64) -> impl Future<Output = ()> {
    async move {
        loop {
            let value = level(x).await;
            x += 1;
            unsafe { result += value };
            if unsafe { !repeats } {
                return;
            }
        }
    }
}

fn walk(mut node: &'static Tree) -> Pin<Box<dyn Future<Output = ()>>> {
    Box::pin(async move {
        loop {
            if let Some(left) = node.left {
                walk(left).await;
            }
            give(node.value).await;
            match node.right {
                Some(right) => node = right,
                None => return,
            }
        }
    })
}

async fn read_varint() -> u32 {
    let (mut value, mut shift) = (0, 0);
    loop {
        let byte = read_byte().await;
        value |= (byte & 127) << shift;
        shift += 7;
        if byte & 128 == 0 {
            return value;
        }
    }
}

async fn read_u16() -> u32 {
    read_byte().await | read_byte().await << 8
}

async fn read_u32() -> u32 {
    read_u16().await | read_u16().await << 16
}

async fn read_field() -> u32 {
    let tag = read_varint().await;
    tag + if tag & 1 != 0 { read_u32().await } else { read_varint().await }
}

async fn read_frame() -> u32 {
    let mut sum = 0;
    for _ in 0..read_varint().await {
        sum += read_field().await;
    }
    sum ^ read_u16().await
}

async fn decoder() {
    while read_byte().await == 0x7e {
        let frame = read_frame().await;
        unsafe { result += frame as u64 };
    }
}

async unsafe fn write_text(mut text: *const u8) {
    while *text != 0 {
        give(*text).await;
        text = text.add(1);
    }
}

async unsafe fn write_string(mut text: *const u8) {
    give(b'"').await;
    while *text != 0 {
        if *text == b'"' {
            give(b'\\').await;
        }
        give(*text).await;
        text = text.add(1);
    }
    give(b'"').await;
}

async fn write_number(mut number: u32) {
    let mut digits = 0u64;
    while digits == 0 || number != 0 {
        digits = digits << 8 | (48 + number % 10) as u64;
        number /= 10;
    }
    while digits != 0 {
        give(digits & 255).await;
        digits >>= 8;
    }
}

async unsafe fn write_key(before: u8, key: *const u8) {
    give(before).await;
    write_string(key).await;
    give(b':').await;
}

async unsafe fn write_record(item: &Record) {
    write_key(b'{', "name\0".as_ptr()).await;
    write_string(item.name).await;
    write_key(b',', "id\0".as_ptr()).await;
    write_number(item.id).await;
    write_key(b',', "readings\0".as_ptr()).await;
    for index in 0..item.reading_count as usize {
        give(if index > 0 { b',' } else { b'[' }).await;
        write_number(*item.readings.get_unchecked(index)).await;
    }
    write_text("]}\0".as_ptr()).await;
}

async unsafe fn writer(records: &[Record]) {
    for item in records {
        write_record(item).await;
    }
}

// A task starts with its poll function, which also frees it when it ends.
type Handle = *mut Header;
struct Header(unsafe fn(Handle, &mut Context) -> bool);

#[repr(C)]
struct Task<F>(Header, F);

unsafe fn step<F: Future>(task: Handle, context: &mut Context) -> bool {
    let pending = Pin::new_unchecked(&mut (*task.cast::<Task<F>>()).1).poll(context).is_pending();
    if !pending {
        drop(Box::from_raw(task.cast::<Task<F>>()));
    }
    pending
}

fn start<F: Future>(future: F) -> Handle {
    let mut task = Box::into_raw(Box::new(Task(Header(step::<F>), future))) as usize;
    unsafe { std::arch::asm!("/* {0} */", inout(reg) task, options(nostack, preserves_flags)) };
    task as Handle
}

static IDLE: RawWakerVTable =
    RawWakerVTable::new(|data| RawWaker::new(data, &IDLE), |_| (), |_| (), |_| ());

#[inline(always)]
unsafe fn with_resume<T>(body: impl FnOnce(&mut dyn FnMut(Handle) -> bool) -> T) -> T {
    let waker = Waker::from_raw(RawWaker::new(null(), &IDLE));
    let mut context = Context::from_waker(&waker);
    body(&mut |task| ((*task).0)(task, &mut context))
}

#[inline(always)]
unsafe fn drain(task: Handle, mut resumes: u64) -> u64 {
    with_resume(|resume| {
        let mut sum = 0;
        while resumes != 0 && resume(task) {
            sum += mailbox;
            resumes -= 1;
        }
        sum
    })
}

#[no_mangle]
pub unsafe extern "C" fn run_nested(depth: i32, resumes: u64) -> u64 {
    let task = match depth {
        1 => start(nested(level1, 0)),
        8 => start(nested(level8, 0)),
        _ => start(nested(level16, 0)),
    };
    let sum = drain(task, resumes);
    lingers = false;
    repeats = false;
    sum + drain(task, u64::MAX)
}

#[no_mangle]
pub unsafe extern "C" fn run_tree(root: &'static Tree) -> u64 {
    drain(start(walk(root)), u64::MAX)
}

#[no_mangle]
pub unsafe extern "C" fn run_writer(records: *const Record, count: usize) -> u64 {
    drain(start(writer(std::slice::from_raw_parts(records, count))), u64::MAX)
}

#[no_mangle]
pub unsafe extern "C" fn run_lifetimes(count: u64) -> u64 {
    (0..count).map(|seed| drain(start(nested(level4, seed)), u64::MAX)).sum()
}

#[no_mangle]
pub unsafe extern "C" fn run_decoder(bytes: *const u8, size: usize) {
    let task = start(decoder());
    with_resume(|resume| {
        let mut index = 0;
        while resume(task) {
            mailbox = if index < size { *bytes.add(index) as u64 } else { 0 };
            index += 1;
        }
    })
}

static mut CROWD: &[Handle] = &[];

#[no_mangle]
pub unsafe extern "C" fn make_crowd(count: usize) -> usize {
    CROWD = Vec::leak((0..count as u64).map(|seed| start(nested(level4, seed))).collect());
    run_crowd(count);
    POOL_USED * size_of::<u64>() / count
}

#[no_mangle]
pub unsafe extern "C" fn run_crowd(_: usize) -> u64 {
    let crowd = CROWD;
    with_resume(|resume| crowd.iter().take_while(|task| resume(**task)).map(|_| mailbox).sum())
}
