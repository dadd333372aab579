// outcomes: y 5, v 4
data {
  int<lower=0> N;
  int<lower=0> M;
  vector[N] x;
  vector[N] y;
  vector[M] v;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  y ~ normal(b * x, s);
  v ~ student_t(3, a, s);
}
