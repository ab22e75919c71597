mod budgets;
mod convergence;
mod crowds;
mod interest;
mod lag;
mod motion;
mod rig;
