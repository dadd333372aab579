// outcomes: c 5
data {
  int<lower=0> N;
  array[N] real xa;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0> s;
  real<lower=0> phi;
  vector[N] z;
}
model {
  s ~ exponential(1);  // prior
  phi ~ gamma(3, 2);  // prior
  z ~ std_normal();  // prior
  c ~ poisson_log(cholesky_decompose(add_diag(gp_exp_quad_cov(xa, s, phi), 0.1)) * z);
}
