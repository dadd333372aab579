// outcomes: t 5
data {
  int<lower=0> N;
  vector<lower=0>[N] t;
}
parameters {
  real<lower=max(t)> top;  // no prior draws: t
}
model {
  top ~ exponential(0.1);
  t ~ uniform(0, top);
}
