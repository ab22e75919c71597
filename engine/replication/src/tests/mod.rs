mod budgets;
mod convergence;
mod interest;
mod lag;
mod motion;
mod rig;
